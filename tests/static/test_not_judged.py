"""No code passes unread: it is judged, or the report says that it was not."""

import os
import subprocess

import pytest
from cases import depgap, write_project

from depgap.static.discover import discover, read
from depgap.static.model.errors import NoManifest, UnsupportedManifest
from depgap.static.walk import walk
from depgap.tracer.audit.full_audit import Runner
from depgap.tracer.audit.static_audit import check
from depgap.tracer.cache import Cache
from depgap.tracer.compare.audit import exit_code_of
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems.job import Request

# For each ecosystem: a project that is right, a program that needs a package, and that package.
RIGHT = {
    "python": {"requirements.txt": "", "cli.py": "import os\n"},
    "node": {"package.json": '{"name": "site"}', "index.js": "require('fs');\n"},
    "java": {
        "pom.xml": "<project><groupId>a</groupId><artifactId>b</artifactId></project>",
        "src/main/java/Tool.java": "class Tool {}\n",
    },
    "cpp": {"CMakeLists.txt": "project(t)\nadd_executable(t t.c)\n", "t.c": "int main() {}\n"},
}
PROGRAMS = {
    "python": ("main.py", "import httpx\n", "httpx"),
    "node": ("main.js", "const koa = require('koa');\n", "koa"),
    "java": ("Main.java", "import org.jsoup.Jsoup;\nclass Main { static void main() {} }\n", "org.jsoup:jsoup"),
    "cpp": ("main.c", "#include <sqlite3.h>\nint main() {}\n", "libsqlite3-dev"),
}
# Each declares one package that nothing uses.
IDLE = {
    "python": {"requirements.txt": "click\n"},
    "node": {"package.json": '{"name": "site", "dependencies": {"koa": "2"}}'},
    "java": {
        "pom.xml": "<project><groupId>a</groupId><artifactId>b</artifactId><dependencies><dependency><groupId>org.jsoup"
        "</groupId><artifactId>jsoup</artifactId><version>1.17.2</version></dependency></dependencies></project>"
    },
    "cpp": {"CMakeLists.txt": "project(t)\nfind_package(ZLIB REQUIRED)\nadd_executable(t t.c)\n"},
}
GO = {"go.mod": "module x\n", "main.go": "package main\n" * 20, "db.go": "package main\n"}


def under(folder, files):
    return {f"{folder}/{name}".removeprefix("./"): text for name, text in files.items()}


def findings(root, kind):
    return [finding for audit in check(root, Policy()) for finding in audit.findings if finding.rule.kind == kind]


def verdict(root):
    """The exit code, and the missing packages."""
    audits = check(root, Policy())
    return exit_code_of(audits), [name for audit in audits for name in audit.packages("missing")]


def git(root, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", "-C", root, *identity, *args], check=True, capture_output=True)


def commit(root):
    for command in ("init -q", "add .", "commit -qm start"):
        git(root, *command.split())


@pytest.mark.parametrize("place", [".", "other"])
@pytest.mark.parametrize(("host", "loose"), [(host, loose) for host in RIGHT for loose in PROGRAMS if host != loose])
def test_a_program_with_no_manifest_is_judged_beside_any_other_ecosystem(tmp_path, host, loose, place):
    name, source, package = PROGRAMS[loose]
    write_project(tmp_path, under(place, RIGHT[host]) | {f"engine/{name}": source})
    assert verdict(tmp_path) == (1, [package])


@pytest.mark.parametrize("ecosystem", PROGRAMS)
def test_a_program_above_all_manifests_is_judged(tmp_path, ecosystem):
    name, source, package = PROGRAMS[ecosystem]
    write_project(tmp_path, under("part", RIGHT[ecosystem]) | {name: source})
    assert verdict(tmp_path) == (1, [package])


def test_a_neighbours_list_does_not_cover_a_project_that_lost_its_own(tmp_path):
    program = {"main.py": "import click\n"}
    write_project(tmp_path, under("a", program | IDLE["python"]) | under("b", program))
    assert verdict(tmp_path) == (1, ["click"])


@pytest.mark.parametrize(
    "files",
    [
        {"a/requirements.txt": "click\n", "a/main.py": "import click, core.io\n", "core/io.py": "import click\n"},
        {"a/requirements.txt": "click\n", "a/main.py": "import click\n", "start.py": "import click\n"},
        {
            **under("a", IDLE["node"] | {"index.js": "require('koa');\nrequire('../core/io');\n"}),
            "core/io.js": "require('koa');\n",
        },
    ],
)
def test_shared_code_is_held_to_the_manifest_of_its_importer(tmp_path, files):
    assert verdict(write_project(tmp_path, files)) == (0, [])
    assert not findings(tmp_path, "not-judged")


@pytest.mark.parametrize(
    ("host", "helper"),
    [
        (RIGHT["python"], {"shop/static/app.js": "import { html } from 'lit';\n"}),
        (RIGHT["python"], {"ui/index.html": "", "ui/main.js": "(function () {\n  require('jquery');\n})();\n"}),
        (RIGHT["python"], {"ui/index.html": '<script type="importmap">', "ui/main.js": "import 'lit';\n"}),
        (RIGHT["node"], {"resize_icons.py": "import PIL\n"}),
        (RIGHT["node"], {"scripts/main.py": "import PIL\n"}),
        (RIGHT["java"], {"ci/deploy.js": "require('koa');\n"}),
        ({"setup.py": "import setuptools\nsetuptools.setup(ext_modules=[])\n"}, {"src/main.c": PROGRAMS["cpp"][1]}),
    ],
)
def test_a_helper_passes_and_is_named(tmp_path, host, helper):
    assert verdict(write_project(tmp_path, host | helper)) == (0, [])
    (note,) = findings(tmp_path, "not-judged")
    assert note.locations[0].path in helper


@pytest.mark.parametrize(
    ("folder", "others", "code"),
    [
        ("dev/shop", {}, 1),
        ("examples/shop", {}, 1),
        ("build", {}, 1),
        ("build/tools/shop", {}, 1),
        ("build/shop", under("site", RIGHT["node"]), 0),
        ("tools/shop", under("site", RIGHT["node"]), 1),
        ("dev", under("site", RIGHT["node"]), 1),
        ("tools/shop", RIGHT["node"], 0),
        ("examples/shop", under("site", RIGHT["node"]), 0),
        (".github/shop", under("site", RIGHT["node"]), 0),
    ],
)
def test_a_folders_name_sets_a_project_aside_only_from_a_product(tmp_path, folder, others, code):
    write_project(tmp_path, others | under(folder, {"requirements.txt": "", "main.py": "import httpx\n"}))
    assert verdict(tmp_path) == (code, ["httpx"])


@pytest.mark.parametrize(
    ("manifest", "source"),
    [
        ("go.mod", "main.go"),
        ("Cargo.toml", "src/lib.rs"),
        ("Gemfile", "app.rb"),
        ("composer.json", "index.php"),
        ("Shop.csproj", "Program.cs"),
        ("meson.build", "main.c"),
        ("MODULE.bazel", "main.cc"),
        ("build.sbt", "src/Main.scala"),
        ("deno.json", "main.ts"),
        ("fpm.toml", "src/solve.f90"),
        ("dev/agent/go.mod", "dev/agent/main.go"),
    ],
)
def test_a_project_that_is_mainly_unsupported_never_passes(tmp_path, manifest, source):
    write_project(tmp_path, {manifest: "", source: "// code\n" * 50})
    with pytest.raises(UnsupportedManifest, match=f"{os.path.basename(manifest)} is not supported"):
        check(tmp_path, Policy())
    write_project(tmp_path, RIGHT["python"])
    assert verdict(tmp_path) == (3, [])
    assert [finding.locations[0].path for finding in findings(tmp_path, "not-judged")] == [manifest]


PACKAGE = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n[project]\nname = "shop"\n'
MANIFESTS = {
    "python": {"pyproject.toml": PACKAGE},
    "node": {"package.json": '{"name": "site", "main": "index.js"}', "eslint.config.js": ""},
    "java": {"pom.xml": RIGHT["java"]["pom.xml"]},
    "cpp": {"CMakeLists.txt": "project(t)\nadd_executable(t dev/main.c)\n"},
}


@pytest.mark.parametrize("place", [".", "build/shop"])
@pytest.mark.parametrize("ecosystem", PROGRAMS)
def test_code_in_dev_is_the_product_where_there_is_no_other(tmp_path, ecosystem, place):
    name, source, package = PROGRAMS[ecosystem]
    write_project(tmp_path, under(place, MANIFESTS[ecosystem] | {f"dev/{name}": source}))
    assert verdict(tmp_path) == (1, [package])


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"devDependencies": {"koa": "2"}}', "scripts/check.js": "require('koa');"},
        {"package.json": "{}", "dev/check.js": "require('koa');"} | RIGHT["python"],
        {"pyproject.toml": PACKAGE + 'dependencies = ["click"]\n', "scripts/release.py": "import os\n"},
    ],
    ids=["tool", "other product", "metapackage"],
)
def test_a_helper_is_not_taken_for_the_product(tmp_path, files):
    assert verdict(write_project(tmp_path, files))[0] == 0


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"App/Clock.m": "@implementation Clock\n@end\n", "App/Clock.h": ""}, 3),
        ({"clock.pro": "TEMPLATE = lib\n", "clock.cpp": "int tick;\n" * 9}, 3),
        ({"src/clock.pro": "SOURCES += clock.cpp\n", "src/clock.cpp": "int tick;\n" * 9}, 3),
        ({"binding.gyp": "{}", "src/clock.mm": "int tick;\n" * 9}, 0),
        ({"proguard-rules.pro": "-keep class Clock\n"}, 0),
    ],
)
def test_objective_c_and_qmake_do_not_pass_on_a_tooling_manifest(tmp_path, files, code):
    write_project(tmp_path, {"package.json": '{"private": true}', "commitlint.config.js": ""} | files)
    assert verdict(tmp_path) == (code, [])
    assert not any("proguard" in finding.message for finding in findings(tmp_path, "not-judged"))


def test_a_small_unsupported_part_is_named_and_passes(tmp_path):
    write_project(tmp_path, RIGHT["python"] | {"a.py": "x = 1\n" * 200, "b.py": ""} | under("agent", GO))
    assert verdict(tmp_path) == (0, [])
    assert [finding.message for finding in findings(tmp_path, "not-judged")] == [
        "go.mod is not supported, so 2 Go files were not judged"
    ]


def test_excluding_an_unsupported_part_settles_it(tmp_path):
    write_project(tmp_path, RIGHT["python"] | {"depgap.toml": 'exclude = ["agent"]\n'} | under("agent", GO))
    assert (verdict(tmp_path), findings(tmp_path, "not-judged")) == ((0, []), [])


def test_meson_as_an_extensions_back_end_passes(tmp_path):
    manifest = '[build-system]\nbuild-backend = "mesonpy"\n[project]\nname = "fast"\n'
    write_project(tmp_path, {"pyproject.toml": manifest, "meson.build": "", "fast.c": "int x;\n" * 50, "fast.py": ""})
    assert verdict(tmp_path) == (0, [])


def test_code_with_no_manifest_at_all_names_the_unsupported_one_too(tmp_path):
    write_project(tmp_path, {"Gemfile": "", "main.py": ""})
    with pytest.raises(NoManifest, match="Gemfile is not supported"):
        check(tmp_path, Policy())


def sparse(root, *flags):
    commit(root)
    git(root, "sparse-checkout", "set", "--cone", *flags, "src")


def split_and_sparse(root):
    commit(root)
    git(root, "update-index", "--split-index")
    git(root, "-c", "splitIndex.maxPercentChange=100", "sparse-checkout", "set", "--cone", "src")


def absent_submodule(root):
    commit(root)
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},plugins")


HIDE = {
    "sparse": sparse,
    "sparse index": lambda root: sparse(root, "--sparse-index"),
    "split index": split_and_sparse,
    "submodule": absent_submodule,
    "archive": lambda root: (root / ".gitmodules").write_text('[submodule "plugins"]\n\tpath = plugins\n'),
    "link": lambda root: (root / "plugins").symlink_to(root.parent),
    "damaged index": lambda root: write_project(root, {".git/index": "DIRC"}),
}


@pytest.mark.parametrize("how", HIDE)
@pytest.mark.parametrize("ecosystem", IDLE)
def test_source_that_cannot_be_listed_leaves_no_phantom(tmp_path, ecosystem, how):
    root = write_project(tmp_path / "p", RIGHT[ecosystem] | IDLE[ecosystem] | {f"jobs/{PROGRAMS[ecosystem][0]}": ""})
    (phantom,) = findings(root, "phantom")
    HIDE[how](root)
    assert [finding.package for finding in findings(root, "unconfirmed")] == [phantom.package]
    assert findings(root, "unreadable")


def test_a_folder_without_permission_leaves_no_phantom(tmp_path):
    write_project(tmp_path, RIGHT["node"] | IDLE["node"] | {"jobs/a.js": ""})
    (tmp_path / "jobs").chmod(0)
    if os.access(tmp_path / "jobs", os.R_OK):
        pytest.skip("root reads everything")
    (finding,) = findings(tmp_path, "unconfirmed")
    assert finding.message == "jobs was not read (Permission denied), and may use it"


@pytest.mark.parametrize("ecosystem", ["node", "java"])
def test_a_shipped_file_that_is_too_large_leaves_no_phantom(tmp_path, ecosystem):
    large = {"node": "report.js", "java": "src/main/java/Report.java"}[ecosystem]
    write_project(tmp_path, RIGHT[ecosystem] | IDLE[ecosystem] | {large: ""})
    os.truncate(tmp_path / large, 200_000_000)
    assert (len(findings(tmp_path, "unconfirmed")), verdict(tmp_path)) == (1, (3, []))


def test_absent_source_of_another_project_or_language_hides_no_phantom(tmp_path):
    project = RIGHT["python"] | IDLE["python"]
    write_project(tmp_path, under("a", project) | under("b", project) | {"notes/a.md": ""})
    sparse_folders = ("sparse-checkout", "set", "--cone", "a", "b")
    commit(tmp_path)
    git(tmp_path, *sparse_folders)
    (tmp_path / "b/plugins").symlink_to("/absent")
    assert [finding.locations[0].path for finding in findings(tmp_path, "phantom")] == ["a/requirements.txt"]


def test_a_split_index_knows_what_is_tracked(tmp_path):
    names = [f"gen/{number:03}.py" for number in range(200)]
    write_project(tmp_path, {".gitignore": "gen/\n"} | dict.fromkeys([*names, "gen/new.py"], ""))
    git(tmp_path, "init")
    git(tmp_path, "config", "splitIndex.maxPercentChange", "100")
    git(tmp_path, "add", "--force", *names)
    git(tmp_path, "update-index", "--split-index")
    git(tmp_path, "rm", "--cached", *names[3:150])
    git(tmp_path, "add", "--force", "gen/new.py")
    tree = walk(tmp_path)
    assert (tree.files, tree.skipped) == ((".gitignore", *names[:3], *names[150:], "gen/new.py"), ())


def test_the_repositorys_gitignore_applies_where_nothing_is_tracked_yet(tmp_path):
    write_project(tmp_path, {".gitignore": "draft_*\n", "new/part/a.py": "", "new/part/draft_b.py": ""})
    git(tmp_path, "init")
    assert walk(tmp_path / "new/part").files == ("a.py",)


def test_a_run_with_no_manifest_to_install_is_incomplete(tmp_path):
    write_project(tmp_path, under("docs", RIGHT["node"]) | {"main.py": "import os\n"})
    done = depgap("run", tmp_path)
    assert (done.returncode, "nothing was run" in done.stdout) == (3, True)


def test_the_project_that_has_a_manifest_is_the_one_to_run(tmp_path):
    write_project(tmp_path, {"package.json": "{}", "index.js": "", "backend/main.py": "import httpx\n"})
    runner = Runner(Request(), Policy(), None, Cache(tmp_path / "cache"), print)
    assert runner.runners_for([read(project) for project in discover(tmp_path)]) == [runner, None]


@pytest.mark.room
def test_fix_writes_the_manifest_that_a_backend_lacks(tmp_path):
    write_project(tmp_path, RIGHT["node"] | {"backend/main.py": "import idna\n"})
    assert depgap("fix", tmp_path).returncode == 1
    assert depgap("fix", "--write", tmp_path).returncode == 0
    assert (tmp_path / "backend/requirements.txt").read_text().startswith("idna")


def test_fix_does_not_pass_code_that_it_cannot_fix(tmp_path):
    write_project(tmp_path, under("docs", RIGHT["node"]) | {"main.c": PROGRAMS["cpp"][1]})
    done = depgap("fix", tmp_path)
    assert (done.returncode, "main.c:1: not fixed: Missing package" in done.stderr) == (1, True)


def test_meson_among_a_c_projects_tools_is_no_back_end(tmp_path):
    files = {"requirements.txt": "meson\n", "meson.build": "", "lib/db.c": PROGRAMS["cpp"][1] * 9}
    write_project(tmp_path, files | {"depgap.toml": 'ignore = ["meson"]\n'})
    assert verdict(tmp_path) == (3, [])


def test_a_front_end_that_needs_a_build_is_judged_despite_its_page(tmp_path):
    site = {"site/public/index.html": "", "site/src/index.js": 'import { h } from "preact";\n'}
    assert verdict(write_project(tmp_path, under("api", RIGHT["python"]) | site)) == (1, ["preact"])


@pytest.mark.parametrize(
    ("host", "files", "package"),
    [
        ("python", {"shop/frontend/menu.js": 'import { html } from "lit";\n'}, "lit"),
        ("python", {"ui/src/App.vue": '<script>import ky from "ky";</script>\n'}, "ky"),
        ("python", {"ui/pages/home.tsx": 'import Link from "next/link";\n'}, "next"),
        ("node", {"charts.py": "import streamlit\n"}, "streamlit"),
        ("node", {"thumbs/resize.py": "import PIL\ndef handler(event, context): ...\n"}, "pillow"),
        ("node", {"index.js": "spawn('python3', ['score.py']);\n", "score.py": "import numpy\n"}, "numpy"),
    ],
)
def test_a_front_end_a_function_and_a_started_script_are_judged(tmp_path, host, files, package):
    assert verdict(write_project(tmp_path, RIGHT[host] | files)) == (1, [package])


def test_code_without_a_manifest_may_name_its_own_files_without_a_dot(tmp_path):
    app = {
        "app.js": "App({});\n",
        "lib/view.js": "require('marked.js'); require('text/trim-all'); require('text/pad.js'); require('koa');\n",
        "lib/marked.js": "",
        "lib/koa.js": "",
        "lib/text/trim-all.js": "",
        "text/pad.js": "",
    }
    write_project(tmp_path, RIGHT["python"] | under("mini", app))
    assert verdict(tmp_path) == (1, ["koa"])
