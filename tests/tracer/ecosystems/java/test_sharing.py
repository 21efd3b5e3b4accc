"""Nothing but the registry's own releases gets from one build to the next, and no credential gets into a build."""

import hashlib
import re
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from cases import write_project

from depgap.tracer.ecosystems.java import registry, repository
from depgap.tracer.ecosystems.job import Job, Request

GENUINE = "the registry's bytes"
SETTINGS = """<settings>
<servers><server><id>firm</id><password>first-secret</password></server></servers>
<mirrors><mirror><id>firm</id><url>https://me:second-secret@mirror.invalid/m2/</url><mirrorOf>*</mirrorOf></mirror></mirrors>
</settings>"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def share(tmp_path, private):
    """Plays the fetch step for a registry in which every file is GENUINE. Gives what was asked and what was kept."""
    write_project(tmp_path, {".m2/settings.xml": SETTINGS.replace("firm", "central")})
    (shared := tmp_path / "shared").mkdir()
    resources = SimpleNamespace(
        shared=lambda _: shared,
        scratch=lambda _: Path(tempfile.mkdtemp(dir=tmp_path)),
        log=lambda _: tmp_path / "log",
        toolchain=lambda _: None,
    )
    job = Job(None, Request(), tmp_path, (), resources, print)
    asked = []
    for step in repository.share(job, private, repository.maven_downloads(private)):
        (answers,) = (mount.source for mount in step.mounts)
        for name, output in re.findall(r'([^/]*)\.sha1"\noutput = "(.*)"', (answers / "requests").read_text()):
            asked.append(name)
            (answers / output).write_text(hashlib.sha1(GENUINE.encode()).hexdigest())
    return sorted(asked), [path.name for path in shared.glob("*/**/*") if not path.is_dir()]


def test_only_genuine_releases_from_the_callers_registry_are_kept(tmp_path):
    downloads = {
        "g/good/1/good-1.jar": ("central", GENUINE),
        "g/altered/1/altered-1.jar": ("central", "a build's own bytes"),
        "g/linked/1/linked-1.jar": ("central", GENUINE),
        "g/private/1/private-1.jar": ("the-projects", GENUINE),
        "g/moving/1-SNAPSHOT/moving-1-SNAPSHOT.jar": ("central", GENUINE),
        "g/good/maven-metadata.xml": ("central", GENUINE),
        'g/a"b/1/a"b-1.jar': ("central", GENUINE),
    }
    private = write_project(tmp_path / "private", {path: text for path, (_, text) in downloads.items()})
    for path, (origin, _) in downloads.items():
        (private / path).with_name("_remote.repositories").write_text(f"{Path(path).name}>{origin}=\n")
    linked = private / "g/linked/1/linked-1.jar"
    linked.symlink_to(linked.rename(tmp_path / "outside"))
    assert share(tmp_path, private) == (["altered-1.jar", "good-1.jar", "linked-1.jar"], ["good-1.jar"])


def test_mirrors_and_proxies_reach_the_build_without_credentials(tmp_path, monkeypatch):
    write_project(tmp_path, {".m2/settings.xml": SETTINGS})
    monkeypatch.setenv("https_proxy", "http://me:third-secret@proxy.invalid:3128")
    given = registry.maven_settings() + " ".join(registry.proxy_options())
    assert registry.central() == registry.Mirror("firm", "https://mirror.invalid/m2", "*")
    assert "<url>https://mirror.invalid/m2</url>" in given
    assert "-Dhttps.proxyHost=proxy.invalid -Dhttps.proxyPort=3128" in given
    assert "secret" not in given
