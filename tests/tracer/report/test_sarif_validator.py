"""Microsoft's validator, with its rules for GitHub switched on."""

import json
import os
import platform
import subprocess

import pytest
from cases import depgap

from depgap.tracer.cache import Cache
from depgap.tracer.report.formats import render
from depgap.tracer.report.placed import unaudited
from depgap.tracer.rooms import toolchains

pytestmark = [
    pytest.mark.room,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the validator is built for x86-64 only"),
]

PACKAGE = "@microsoft/sarif-multitool-linux"
PROGRAM = f"node_modules/{PACKAGE}/Sarif.Multitool"
GITHUB_RULES = (
    "GH1001.ProvideRequiredLocationProperties",
    "GH1003.ProvideRequiredRegionProperties",
    "GH1004.ReviewArraysThatExceedConfigurableDefaults",
    "GH1005.LocationsMustBeRelativeUrisOrFilePaths",
    "GH1007.ProvideFullyFormattedMessageStrings",
)
NO_HOME_PAGE = "SARIF2005"  # a warning that the tool gives no informationUri


def install_validator():
    def install(folder):
        node = toolchains.provide(["nodejs=22"], cache, print, room=None) / "bin"
        npm = [node / "node", node / "npm", "install", "--ignore-scripts", "--prefix", folder, f"{PACKAGE}@5.7.0"]
        subprocess.run(npm, check=True, timeout=600)
        (folder / PROGRAM).chmod(0o755)

    cache = Cache.default()
    return cache.entry("test-tools", f"{PACKAGE}@5.7.0 for SARIF", install) / PROGRAM


def test_github_would_accept_it(repository, crashed, tmp_path):
    depgap("check", repository, "--write-baseline")
    depgap("check", repository, "--stdlib-only", "--format", "sarif", "--output", tmp_path / "check.sarif")
    text = render("sarif", [*crashed("see [this](1) {0}"), unaudited("other", "no manifest", failed=True)])
    (tmp_path / "run.sarif").write_text(text)
    (tmp_path / "damaged.sarif").write_text(text.replace('"startLine"', '"byteOffset"').replace('"level"', '"grade"'))
    switch = '<Property Key="RuleEnabled" Value="Error" Type="Driver.RuleEnabledState"/>'
    switches = "".join(f'<Properties Key="{rule}.Options">{switch}</Properties>' for rule in GITHUB_RULES)
    (tmp_path / "github.xml").write_text(f"<Properties>{switches}</Properties>")

    # It would reach out to the network, and needs none.
    offline = ["bwrap", "--unshare-net", "--dev-bind", "/", "/"]
    options = ["--config", "github.xml", "--rule-kind", "Sarif;Gh;Ghas", "--output", "verdict.json"]
    subprocess.run(
        [*offline, install_validator(), "validate", "check.sarif", "run.sarif", "damaged.sarif", *options],
        cwd=tmp_path,
        env={**os.environ, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"},
        check=True,
        timeout=300,
    )
    complaints = {name: set() for name in ("check.sarif", "run.sarif", "damaged.sarif")}
    for result in json.loads((tmp_path / "verdict.json").read_text())["runs"][0]["results"]:
        file = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        complaints[file.rpartition("/")[2]].add(result["ruleId"])
    assert complaints.pop("damaged.sarif") >= {"GH1003", "JSON1005"}
    assert complaints == {"check.sarif": {NO_HOME_PAGE}, "run.sarif": {NO_HOME_PAGE}}
