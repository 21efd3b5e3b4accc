"""package.json, and each package manager's overrides."""

import pytest

from depgap.static.model.changes import Add, AddExtra, CannotEdit, Cap, Remove

MS, CAP = Add("ms", version="2.1.3"), Cap("ms", "2.1.0")


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ('{«→\n  "dependencies": {\n    "ms": "^2.1.3"\n  }\n»}\n', MS),
        ('{\n\t"name": "x"«→,\n\t"dependencies": {\n\t\t"ms": "^2.1.3"\n\t}»\n}', MS),
        ('{"dependencies": «null→{"ms": "^2.1.3"}»}', MS),
        ('{"dependencies": {"a": "1.0.0", «→"ms": "2.1.3", »"z": "1.0.0"}}', MS),
        ('{"dependencies": {"z": "~1.0.0", "a": "~1.0.0"«→, "ms": "~2.1.3"»}}', MS),
        ('{"dependencies": {"a": "^1.0.0"«→, "ms": "*"»}}', Add("ms")),
        ('{«→"dependencies": {"ms": "^1"}, »"devDependencies": {«"ms": "^1", →»"z": "1"}}', MS),
        ('{"dependencies": {}«→, "devDependencies": {"ms": "^2.1.3"}», "type": "module"}', Add("ms", "dev", "2.1.3")),
        ('{"dependencies": {"ms": "1"}}', Add("ms", "dev")),
        ('{\n "dependencies": {«\n  "ms": "1"\n →»},\n "devDependencies": {"ms": "1"}\n}', Remove("ms")),
        ('{"dependencies": {«"ms": "1", →»"a": "1"«, "ms": "2"→»}}', Remove("ms")),
        ('{"dependencies": {"ms": "«^2.0.0→>=2.0.0 <2.1.0»"}}', CAP),
        ('{"dependencies": {"ms": "^1 || «>=2 <4 || ^5→>=2 <2.1.0»"}}', CAP),
        ('{"dependencies": {"ms": "npm:b@«*→<2.1.0»"}}', CAP),
        ('{"dependencies": {"ms": "~2.0.1"}}', CAP),
        ('{"name": "x"«→, "overrides": {"ms": "<2.1.0"}»}', CAP),
        ('{"overrides": {"ms": {"b": "1"«→, ".": "<2.1.0"»}}}', CAP),
        ('{"packageManager": "yarn@4.0.0"«→, "resolutions": {"ms": "<2.1.0"}»}', CAP),
        ('{"packageManager": "pnpm@9.0.0"«→, "pnpm": {"overrides": {"ms": "<2.1.0"}}»}', CAP),
    ],
)
def test_package_json(folder, text, change):
    folder.expect({"package.json": text}, change)


@pytest.mark.parametrize(
    ("version", "settings"),
    [
        ("11.2.0", '«→overrides:\n  ms: "<2.1.0"\n»'),
        ("10.9.0", 'overrides:\n    a: "1"  # why\n«→    ms: "<2.1.0"\n»\npackages: []\n'),
        ("10.9.0", 'allowBuilds: {}\n«→overrides:\n  ms: "<2.1.0"\n»'),
        ("10.9.0", 'overrides:\n  ms: «^2.0.0→">=2.0.0 <2.1.0"»\n'),
    ],
)
def test_pnpm_has_its_overrides_in_the_workspace_file(folder, version, settings):
    folder.expect({"package.json": f'{{"packageManager": "pnpm@{version}"}}', "pnpm-workspace.yaml": settings}, CAP)


def test_a_member_links_its_sibling_and_overrides_at_the_root(folder):
    files = {
        "package.json": '{"workspaces": ["*"]«→, "overrides": {"ms": "<2.1.0"}»}',
        "app/package.json": '{"dependencies": {"a": "^1.0.0"«→, "lib": "*"»}}',
        "lib/package.json": '{"name": "lib"}',
    }
    folder.expect(files, Add("lib", version="1.0.0"), CAP, project="app")


@pytest.mark.parametrize(
    ("spec", "change", "reason"),
    [
        ("^3.0.0", CAP, "allows no version below"),
        ("github:a/b", CAP, "takes no version bound"),
        ("next", CAP, "is a tag"),
        ("1", AddExtra("ms", "a"), "has no extras"),
    ],
)
def test_a_change_without_a_safe_place_is_refused(folder, spec, change, reason):
    folder.fill({"package.json": f'{{"dependencies": {{"ms": "{spec}"}}}}'})
    with pytest.raises(CannotEdit, match=reason):
        folder.apply(change)
