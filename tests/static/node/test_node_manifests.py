"""package.json, lock files, scripts and the list of well-known names."""

import pytest
from cases import write_project
from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.discover import discover, read
from depgap.static.model.errors import InputError
from depgap.static.node.calls import calls_in
from depgap.static.node.installed import installed_copies
from depgap.static.node.locks import LOCK_FILES, parse_lock
from depgap.static.node.manifest import parse_manifest
from depgap.static.node.well_known import is_well_known

MANIFEST = """{
  "overrides": {"dependencies": {"a": "1"}},
  "dependencies": {
    "a": "npm:other@1.2.3",
    "b": "file:../b",
    "c": "git+https://user:secret@example.org/c.git"
  },
  "peerDependencies": {"d": "*", "e": "*"},
  "peerDependenciesMeta": {"e": {"optional": true}},
  "devDependencies": {"f": "^1"}
}"""
LOCKS = {
    "pnpm-lock.yaml": """lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      '@x/host':
        specifier: ^1.0.0
        version: 1.2.0(peer@2.0.0)
packages:
  '@x/host@1.2.0':
    resolution: {integrity: sha512-a}
    peerDependencies:
      peer: ^2
snapshots:
  '@x/host@1.2.0(peer@2.0.0)':
    dependencies:
      inner: 1.0.0
      peer: 2.0.0
""",
    "yarn.lock": """# yarn lockfile v1

"@x/host@^1.0.0", "@x/host@^1.1.0":
  version "1.2.0"
  dependencies:
    inner "^1.0.0"
    peer "^2"
""",
    "berry/yarn.lock": """__metadata:
  version: 8

"@x/host@npm:^1.0.0, @x/host@npm:^1.1.0":
  version: 1.2.0
  dependencies:
    inner: "npm:^1.0.0"
  peerDependencies:
    peer: ^2
""",
    "bun.lock": """{"lockfileVersion": 1, "workspaces": {"": {"dependencies": {"@x/host": "^1.0.0",},},}, "packages": {
        "inner/@x/host": ["@x/host@0.1.0", "", {}, ""],
        "@x/host": ["@x/host@1.2.0", "", {"dependencies": {"inner": "1"}, "peerDependencies": {"peer": "2"}}, ""],}}""",
    "package-lock.json": """{"lockfileVersion": 1, "dependencies":
        {"@x/host": {"version": "1.2.0", "requires": {"inner": "1", "peer": "2"}}}}""",
}


def test_claims():
    claims = parse_manifest("app/package.json", MANIFEST).claims
    assert [(c.name, c.scope, c.location.line, c.exact, c.source) for c in claims] == [
        ("a", "runtime", 4, True, None),
        ("b", "runtime", 5, False, "b"),
        ("c", "runtime", 6, False, "git+https://example.org/c.git"),
        ("d", "runtime", 8, False, None),
        ("e", "extra", 8, False, None),
        ("f", "dev", 10, False, None),
    ]
    assert "secret" not in repr(claims)


@pytest.mark.parametrize("text", ["[]", '{"dependencies": ["a"]}', '{"dependencies": {"a": 1}}', "[" * 100_000, ""])
def test_a_manifest_that_npm_would_refuse(text):
    with pytest.raises(InputError, match=r"package\.json"):
        parse_manifest("package.json", text)


@pytest.mark.parametrize("path", LOCKS)
def test_each_lock_format_gives_the_graph(path):
    host = parse_lock(path, LOCKS[path]).packages["@x/host"]
    assert (host.version, [need.name for need in host.requires]) == ("1.2.0", ["inner", "peer"])


@pytest.mark.parametrize("path", LOCKS)
@pytest.mark.parametrize(("spec", "stale"), [("^1.0.0", []), ("^2.0.0", ["@x/host"])])
def test_a_changed_range_makes_each_lock_stale(path, spec, stale, tmp_path):
    files = {"package.json": f'{{"dependencies": {{"@x/host": "{spec}"}}}}', path.removeprefix("berry/"): LOCKS[path]}
    analysis = read(discover(write_project(tmp_path, files))[0])
    assert [finding.package for finding in analysis.findings] == stale


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(sorted(LOCKS)), st.data())
def test_a_damaged_lock_is_still_read(path, data):
    text = LOCKS[path]
    start = data.draw(st.integers(0, len(text)))
    damaged = text[:start] + data.draw(st.text(" \n:'\"@{}[]a1")) + text[start + data.draw(st.integers(0, 30)) :]
    lock = parse_lock(path, damaged)
    assert lock.manager in LOCK_FILES.values()
    assert all(name in damaged.replace('"', "") for name in lock.packages)


@pytest.mark.parametrize(
    ("line", "last"),
    [
        ("A=1 cross-env B=2 jest --ci", "jest"),
        ("rimraf dist && ./node_modules/.bin/tsc", "tsc"),
        ("npx -y prisma@6 generate", "prisma"),
        ("concurrently -k 'vite' 'nodemon --exec \"tsx a.ts\"'", "tsx"),
        ("dotenv -e .env.test -- mocha", "mocha"),
        ("echo 'jest && mocha'", "echo"),
    ],
)
def test_the_program_behind_wrappers(line, last):
    assert list(calls_in(line))[-1].program == last


def test_installed_packages_are_not_read_through_a_link_that_leaves(tmp_path):
    write_project(tmp_path, {"outside/package.json": '{"version": "1"}', "p/node_modules/a/package.json": '{"a": 1}'})
    (tmp_path / "p/node_modules/b").symlink_to(tmp_path / "outside")
    (tmp_path / "p/node_modules/a/node_modules").symlink_to("..")
    assert {name for name, _, _ in installed_copies(tmp_path / "p", ["."])} == {"a"}


def test_well_known_names():
    names = ["express", "@types/node", "expresss", "fs", "xpress", "express\nexpress-session", "#", ""]
    assert list(filter(is_well_known, names)) == ["express", "@types/node"]
