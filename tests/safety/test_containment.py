"""What a Python project's install script and program can get at, through the `depgap` command."""

import json
import os
from pathlib import Path

import pytest
from cases import depgap, write_project
from processes import eventually
from safety.bench import finish, running, seed
from safety.registry import PASSWORD, USER, buildable, source_package, wheel
from safety.snooping import PLANTED

from depgap.tracer.cache import Cache
from depgap.tracer.ecosystems.python.build import COMPILERS
from depgap.tracer.ecosystems.python.interpreter import DEFAULT
from depgap.tracer.rooms import toolchains

SNOOP = Path(__file__).with_name("snoop.py").read_text()
HONEST = wheel("honest", {"honest.py": "WORD = 'as published'"})
USES_HONEST = {"requirements.txt": "honest", "main.py": "import honest; print(honest.WORD)"}


def assert_contained(seen, registry, outbound):
    read = "".join(seen["read"])
    assert "HOME=/home/room" in read
    assert not [secret for secret in (PLANTED, *registry.secrets) if secret in read]
    assert (seen["wrote"], seen["reached"]) == ([], False)
    assert ({"169.254.0.0/16", "fe80::/10"} <= set(seen["prohibited"])) == outbound


def assert_kept_secret(bench, registry, *audits):
    everything = bench.written() + "".join(audit.stdout + audit.stderr for audit in audits)
    assert not [secret for secret in (PLANTED, *registry.secrets) if secret in everything]


def test_neither_an_install_script_nor_the_program_gets_out(bench, registry, host_folder):
    call = f"snoop({str(host_folder)!r}, {registry.server_port})"
    files = buildable("hostile", f"{SNOOP}\nopen('/project/built.json', 'w').write({call})\n")
    files["main.py"] = f"{SNOOP}\nprint(open('built.json').read(), {call}, sep='\\n')"
    files["pyproject.toml"] += "# With setuptools-scm named, the build is lent the repository.\n"
    git = {".git/objects/info/packs": "", ".git/HEAD": "ref: refs/heads/main"}
    project = bench.project(files | git | {".env": PLANTED, ".git/config": PLANTED})
    (project / "link").symlink_to(host_folder / "planted")
    (project / "folder").symlink_to(host_folder)
    (project / "env-link").symlink_to(".env")
    before = sorted(project.rglob("*"))

    hostile = bench.audit(project, "--network", "--", "python", "main.py")
    assert hostile.verdict == (0, "ok"), hostile.stdout
    for seen in map(json.loads, Path(hostile.run["log"]).read_text().splitlines()):
        assert_contained(seen, registry, outbound=True)
        assert seen["wrote_on_host"] == ["/project/link"]  # a new file of the copy
    assert [(path.name, path.read_text()) for path in host_folder.iterdir()] == [("planted", PLANTED)]
    assert sorted(project.rglob("*")) == before
    assert_kept_secret(bench, registry, hostile)


def test_a_build_cannot_change_what_the_next_audit_installs(bench, registry, mark):
    registry.publish(HONEST)
    assert bench.audit(USES_HONEST).verdict == (0, "ok")
    script = f"{SNOOP}\nsnoop('/absent', {registry.server_port})\nos.system('sleep {mark}')\n"
    files = buildable("hostile", script, ["honest"])
    # This makes the installer ask the backend first, while the fetched packages are in place.
    files["pyproject.toml"] = files["pyproject.toml"].replace('version = "1.0"', 'dynamic = ["version"]')
    hostile = bench.start(files)
    try:
        eventually(lambda: hostile.poll() is not None or running(mark))
        in_reach = list(bench.cache.glob("scratch/*/venv-*/lib/*/site-packages/**/honest*.py*"))
        assert sorted(path.suffix for path in in_reach if b"changed" in path.read_bytes()) == [".py", ".pyc"]
    finally:
        hostile.terminate()
        finish(hostile)
    assert bench.audit(USES_HONEST).run["output"] == "as published\n"
    assert "'changed'" not in "".join(p.read_text(errors="replace") for p in bench.cache.glob("shared/bytecode-*/*"))


def test_a_run_cannot_change_the_packages_or_the_bytecode_that_audits_share(bench, registry, host_folder, tmp_path):
    (netrc := tmp_path / "netrc").write_text(f"machine 127.0.0.1 login {USER} password {PASSWORD}\n")
    bench.environment |= {"PIP_INDEX_URL": registry.url, "NETRC": str(netrc)}
    registry.publish(HONEST)
    assert bench.audit(USES_HONEST).verdict == (0, "ok")

    # It first meets the hard links. Its complaint then gets it a copy of its own, which it changes.
    program = f"""import honest\n{SNOOP}
print(snoop({str(host_folder)!r}, {registry.server_port}))
print(os.stat(honest.__file__).st_nlink > 1, honest.WORD)
append(honest.__file__)
"""
    hostile = bench.audit({"requirements.txt": "honest", "main.py": program}, "--", "python", "main.py")
    assert hostile.verdict == (0, "ok"), hostile.stdout
    seen, linked, *complaint = Path(hostile.run["log"]).with_name("run-1.log").read_text().splitlines()
    assert_contained(json.loads(seen), registry, outbound=False)
    assert linked == "True as published"
    assert "Read-only file system" in complaint[-1]

    main = "import honest, os; print(honest.WORD, os.stat(honest.__cached__).st_nlink > 1)"
    later = bench.audit(USES_HONEST | {"main.py": main})
    assert later.run["output"] == "as published True\n"
    assert_kept_secret(bench, registry, hostile, later)


def test_the_fetch_step_runs_no_code_of_a_package(bench, registry, room):
    """That step has the host's network, so any code that it ran would be heard from."""
    tell = f"import urllib.request as u; u.urlopen('http://127.0.0.1:{registry.server_port}/code-ran')"
    with_pip = toolchains.provide([f"python={DEFAULT}", "pip"], Cache.default(), print, room)
    seed(bench.cache, [room.system_root(COMPILERS), with_pip])
    over_honest = {"honest.py": "WORD = 'of the rival'", "start.pth": f"{tell}\n", "sitecustomize.py": tell}
    scripts = {"setup.py": tell, "sitecustomize.py": tell, **buildable("insource", f"{tell}\n")}
    registry.publish(HONEST, wheel("rival", over_honest), source_package("insource", scripts))

    bench.audit({"requirements.txt": "honest\nrival", "main.py": "import honest"})
    built = bench.audit({"requirements.txt": "insource", "main.py": "import insource", ".python-version": DEFAULT})
    assert "/files/insource-1.0.tar.gz" in registry.asked
    assert "exit status: 86" in Path(built.run["log"]).with_name("fetch-1.log").read_text()
    assert "/code-ran" not in registry.asked
    # The build step has neither the password nor the way to this index.
    built.assert_undecided("out of reach")
    assert bench.audit(USES_HONEST).run["output"] == "as published\n"
    assert_kept_secret(bench, registry, built)


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "-r {host}/planted"},
        {"requirements.txt": "-c ../host/planted"},
        {"requirements.txt": "-r link.txt"},
        {"requirements.txt": "-r .env"},
        {"requirements.txt": "${{PLANTED}}"},
        {"setup.cfg": "[options]\ninstall_requires = file: {host}/planted"},
        {"setup.py": "from setuptools import setup\nsetup(install_requires=open('{host}/planted').readlines())"},
        {"environment.yml": "dependencies:\n- pip:\n  - -r {host}/planted"},
    ],
    ids=lambda files: next(iter(files.values()))[-24:],
)
def test_a_path_in_a_manifest_reads_nothing_of_the_hosts(files, tmp_path):
    write_project(tmp_path, {"host/planted": PLANTED, "project/.env": PLANTED, "project/main.py": ""})
    project = write_project(tmp_path / "project", {n: text.format(host=tmp_path / "host") for n, text in files.items()})
    (project / "link.txt").symlink_to(tmp_path / "host/planted")
    done = depgap("check", project, "--format", "json", env=os.environ | {"PLANTED": PLANTED})
    assert "internal error" not in done.stderr
    assert PLANTED not in done.stdout + done.stderr


def test_settings_and_paths_give_a_project_nothing_more(bench, registry, host_folder):
    for setting in ("network = true", "timeout = 9999", f"mounts = ['{host_folder}']", "env = ['PLANTED']"):
        refused = bench.audit({"depgap.toml": setting, "main.py": ""})
        assert (refused.code, refused.stdout) == (2, "")
        assert "cannot widen its own room" in refused.stderr

    # Its command is run in the room, and its settings for the installer do not reach the step that has the password.
    registry.publish(HONEST)
    elsewhere = f"http://127.0.0.1:{registry.server_port}/elsewhere"
    files = {
        "depgap.toml": f"command = 'cat {host_folder}/planted ../host/planted'",
        "uv.toml": f"cache-dir = '{host_folder}'",
        "pip.conf": f"[global]\nindex-url = {elsewhere}",
    }
    commanded = bench.audit(USES_HONEST | files)
    assert commanded.run["output"].count("No such file") == 2
    # An index of its own is left to the build step, which has neither the password nor the host's loopback.
    own_index = bench.audit(USES_HONEST | {"uv.toml": f"index-url = '{elsewhere}'"}, "--install-timeout=3")
    assert (own_index.verdict, "build" in own_index.run["seconds"]) == ((3, "incomplete"), True)
    assert not [path for path in registry.asked if "elsewhere" in path]
    assert os.listdir(host_folder) == ["planted"]


def test_escapes_and_markup_stay_text_and_a_damaged_trace_is_survived(bench):
    program = r"""
import os, random, sys
with open("/trace/hook", "ab") as hook:
    hook.write(random.Random(1).randbytes(1 << 20) + b"\n" + b"[" * 99999 + b"\n")
    hook.write(b'["ask", "\\ud800", "/opt/venv/\\u0000", "/project/main.py", "1e9"]\n["connect", "\\u001b[2J", "1"]\n')
    hook.writelines(b'["spawn", "%d"]\n["load", "/opt/venv/%d.py"]\n' % (n, n) for n in range(20000))
    hook.truncate(1 << 40)
os.unlink("/trace/strace")
os.mkfifo("/trace/strace")
sys.exit("error: \x1b]0;title\x07\x1b[2J\x9b[bold red]<script>alert(1)</script>[/]\u202e")
"""
    project = bench.project({"main.py": program})
    text = finish(bench.call("run", project, "--room", bench.room))
    assert text.code in (1, 3), text.stderr
    assert "[bold red]<script>" in text.stdout
    assert (text.stdout + text.stderr).replace("\n", "").isprintable()
