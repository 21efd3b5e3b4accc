"""In JavaScript, Java and C, a package is phantom only when all the code that could use it was read."""

import json

import pytest
from cases import write_project
from in_process import call

TOO_LARGE = "// padding\n" * 500_000
EXCLUDES = {"depgap.toml": 'exclude = ["**/made"]'}


def verdicts(root, files, links=None, folder=".", audited="."):
    """The phantom and the unconfirmed packages of the project in one folder."""
    write_project(root, files)
    for link, target in (links or {}).items():
        (root / link).symlink_to(target)
    done = call("check", "--format", "json", root / audited)
    assert done.stdout, done.stderr
    project = next(one for one in json.loads(done.stdout)["projects"] if one["path"] == folder)
    return set(project["phantom"]), set(project["unconfirmed"])


def expected(verdict, subject, idle):
    """`idle` is declared beside the subject and used by nothing."""
    return {
        "used": ({idle}, set()),
        "unconfirmed": ({idle}, {subject}),
        "phantom": ({subject, idle}, set()),
        "all unconfirmed": (set(), {subject, idle}),
    }[verdict]


def package(*names, **fields):
    return json.dumps({"name": "shop", "dependencies": dict.fromkeys(names, "*"), **fields})


def node_app(files):
    return {"app/package.json": package("slugify", "left-pad"), "app/index.js": "console.log(1);", **files}


USES = 'require("slugify");'
NODE_CASES = {
    "shared code": ("used", {"app/index.js": 'require("../lib/a");', "lib/a.js": 'require("./b");', "lib/b.js": USES}),
    "shared code through an alias": (
        "used",
        {
            "app/tsconfig.json": '{"compilerOptions": {"paths": {"@lib/*": ["../lib/*"]}}}',
            "app/index.js": 'require("@lib/a");',
            "lib/a.js": USES,
        },
    ),
    "code with no manifest": ("unconfirmed", {"lib/a.js": USES}),
    "shared code that only another project imports": (
        "phantom",
        {"lib/a.js": USES, "b/package.json": package("slugify"), "b/index.js": 'require("../lib/a");'},
    ),
    "another project's file": (
        "unconfirmed",
        {"app/index.js": 'require("../b/a");', "b/package.json": package("slugify"), "b/a.js": USES},
    ),
    "an excluded file": ("used", {**EXCLUDES, "app/made/a.js": USES}),
    "an excluded script": ("used", {**EXCLUDES, "app/made/go.sh": "npx slugify a"}),
    "a nested list": ("unconfirmed", {"app/api/package.json": package("slugify"), "app/api/a.js": USES}),
    "a large file": ("all unconfirmed", {"app/a.js": TOO_LARGE}),
    "a large excluded file": ("all unconfirmed", {**EXCLUDES, "app/made/a.js": TOO_LARGE}),
    "a large bundle": ("phantom", {"app/a.min.js": TOO_LARGE}),
    "a file that does not parse": ("unconfirmed", {"app/a.js": "f = <b>;\ng(require('slugify'));\n</b>; ) ("}),
    "a NUL in a script": ("used", {"app/a.js": f'x = "\0";\n{USES}'}),
    "an import from outside": ("all unconfirmed", {"app/index.js": 'try { require("../../x/dist/a") } catch {}'}),
    "a stylesheet from outside": ("all unconfirmed", {"app/a.scss": '@use "../../theme";'}),
    "a path in a string": ("phantom", {"app/index.js": "text.includes(`from '../../x'`);"}),
    "data from outside": ("phantom", {"app/index.js": 'require("../../version.json");'}),
    "absent generated code": ("all unconfirmed", {"app/index.js": 'require("./generated/client");'}),
    "a computed name": ("all unconfirmed", {"app/index.js": "require(process.env.STORE);"}),
    "a computed template": ("all unconfirmed", {"app/index.js": "for (const x of names) await import(`${x}/lib`);"}),
    "a computed path": ("phantom", {"app/index.js": "const one = path.join(__dirname, x);\nrequire(one);"}),
    "a name held in a constant": ("unconfirmed", {"app/index.js": 'const one = "slugify";\nrequire(one);'}),
    "a computed name in a comment": ("phantom", {"app/index.js": "// require(name)\nconst a = 'import(b)';"}),
    "a computed name in a test": ("phantom", {"app/test/a.js": "require(name);"}),
    "a CSS Modules value": ("used", {"app/a.module.css": '@value a,\n b from "slugify/x.css";'}),
    "Less with options": ("used", {"app/a.less": '@import (css, optional) "slugify/x";'}),
    "Sass's load-css": ("used", {"app/a.scss": 'a { @include meta.load-css("slugify/x"); }'}),
    "a font": ("used", {"app/a.css": "@font-face { src: url(../node_modules/slugify/a.woff) }"}),
    "Tailwind's source": ("used", {"app/a.css": '@source "./node_modules/slugify";'}),
    "a Makefile's variable": ("used", {"app/GNUmakefile": "all:\n\t@$(BIN)/slugify a"}),
    "a Taskfile": ("used", {"app/Taskfile.dist.yml": "tasks:\n  a:\n    cmds:\n      - '{{.NPX}} slugify a'"}),
    "a task in Python": ("used", {"app/tasks.py": "def go(c):\n    c.run('npx slugify a')"}),
    "nps": ("used", {"app/package-scripts.js": "module.exports = {scripts: {a: 'slugify a'}};"}),
    "an image's preload": ("used", {"app/Dockerfile": 'CMD ["node", "-r", "slugify/hook", "index.js"]'}),
    "a preload in a variable": ("used", {"app/Dockerfile": 'ENV NODE_OPTIONS="--require slugify"'}),
    "gulp": ("used", {"app/gulpfile.js": 'const shell = require("./index");\nshell.task("slugify a");'}),
    "a spawned list": ("used", {"app/a.js": 'require("child_process").spawn("npx", ["slugify", x]);'}),
    "pm2": ("used", {"app/ecosystem.config.js": 'module.exports = {apps: [{script: "slugify"}]};'}),
    "a compose file above": ("used", {"compose.yaml": 'services:\n a:\n  build: ./app\n  command: ["slugify", "a"]'}),
    "a compose file for another folder": ("phantom", {"compose.yaml": "services:\n a:\n  command: slugify a"}),
    "the workspace's settings": (
        "unconfirmed",
        {"package.json": '{"workspaces": ["app"]}', ".prettierrc": '{"plugins": ["slugify"]}'},
    ),
    "a script above": ("used", {"package.json": '{"scripts": {"a": "cd app && npx slugify"}}'}),
}


@pytest.mark.parametrize("case", NODE_CASES)
def test_node(case, tmp_path):
    verdict, files = NODE_CASES[case]
    assert verdicts(tmp_path, node_app(files), folder="app") == expected(verdict, "slugify", "left-pad")


def test_compose_file_above_the_audited_folder_raises_a_doubt(tmp_path):
    files = node_app(NODE_CASES["a compose file above"][1])
    assert verdicts(tmp_path, files, audited="app") == ({"left-pad"}, {"slugify"})


def test_node_follows_a_linked_folder(tmp_path):
    files = node_app({"app/index.js": 'require("./lib/a");', "b/package.json": package(), "b/lib/a.js": USES})
    assert verdicts(tmp_path, files, {"app/lib": "../b/lib"}, "app") == ({"left-pad"}, set())


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("@till/card", "require(`@till/${kind}`);"),
        ("till-card", 'Object.keys(own.dependencies).filter((name) => name.startsWith("till-"));'),
        ("shop-plugin-card", ""),
        ("homebridge-card", 'require("homebridge");'),
    ],
)
def test_node_plug_in_that_is_found_by_its_prefix(name, code, tmp_path):
    host = ["homebridge"] if "homebridge" in code else []
    files = {"package.json": package(name, "left-pad", *host), "index.js": code}
    assert verdicts(tmp_path, files) == ({"left-pad"}, {name})


@pytest.mark.parametrize(("build", "verdict"), [("tsup index.js", "unconfirmed"), ("echo", "phantom")])
def test_workspace_root_needs_a_members_package_only_when_it_bundles_that_member(build, verdict, tmp_path):
    files = {
        "package.json": package("slugify", "left-pad", workspaces=["core"], scripts={"build": build}),
        "index.js": 'require("core");',
        "core/package.json": package("slugify", name="core"),
        "core/index.js": USES,
    }
    assert verdicts(tmp_path, files) == expected(verdict, "slugify", "left-pad")


def test_workspace_root_may_list_a_member(tmp_path):
    files = {"package.json": package("core", "left-pad", workspaces=["*"]), "core/package.json": package(name="core")}
    assert verdicts(tmp_path, files) == ({"left-pad"}, {"core"})


@pytest.mark.parametrize(
    ("verdict", "spec", "fields", "lerna"),
    [
        ("unconfirmed", "*", {}, "{}"),
        ("unconfirmed", "*", {}, '{"packages": ["packages/c*"]}'),
        ("phantom", "*", {}, '{"packages": ["libs/*"]}'),
        ("unconfirmed", "file:packages/core", {"bin": {"shop": "cli.js"}}, None),
        ("phantom", "file:packages/core", {}, None),
    ],
)
def test_root_may_list_a_member_of_lerna_or_a_folder_with_commands(verdict, spec, fields, lerna, tmp_path):
    files = {
        "package.json": package(dependencies={"core": spec, "left-pad": "*"}),
        "packages/core/package.json": package(name="core", **fields),
    }
    files |= {"lerna.json": lerna} if lerna else {}
    assert verdicts(tmp_path, files) == expected(verdict, "core", "left-pad")


def test_buns_lock_file_gives_the_peers(tmp_path):
    files = {
        "package.json": package("icons", "slugify", "left-pad"),
        "bun.lock": '{"packages": {"icons": ["icons@1.0.0", "", {"peerDependencies": {"slugify": "*"}}, ""],},}',
        "index.js": 'require("icons");',
    }
    assert verdicts(tmp_path, files) == ({"left-pad"}, set())


JSOUP, CLI = "org.jsoup:jsoup", "commons-cli:commons-cli"
JAVA = "app/src/main/java"
PARSES = "class Page { org.jsoup.nodes.Document document; }"


def pom(name, *dependencies, more=""):
    tags = ("groupId", "artifactId", "scope")
    listed = "".join(
        f"<dependency>{''.join(f'<{tag}>{part}</{tag}>' for tag, part in zip(tags, one.split(':'), strict=False))}"
        "<version>1</version></dependency>"
        for one in dependencies
    )
    head = f"<groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>"
    return f"<project>{head}<dependencies>{listed}</dependencies>{more}</project>"


def with_tests_in(folder):
    return pom("app", JSOUP, CLI, more=f"<build><testSourceDirectory>{folder}</testSourceDirectory></build>")


def java_app(files):
    return {"app/pom.xml": pom("app", JSOUP, CLI), f"{JAVA}/Main.java": "class Main {}", **files}


def running(statement):
    return {f"{JAVA}/Main.java": f"class Main {{ void go() {{ {statement} }} }}"}


JAVA_CASES = {
    "an excluded file": ("used", {**EXCLUDES, f"{JAVA}/made/Page.java": PARSES}),
    "a source folder beside the module": ("used", {"app/pom.xml": with_tests_in("../it"), "it/Page.java": PARSES}),
    "a source folder outside": ("all unconfirmed", {"app/pom.xml": with_tests_in("../../it")}),
    "a large file": ("all unconfirmed", {f"{JAVA}/Big.java": TOO_LARGE}),
    "deserialisation": ("all unconfirmed", running("new ObjectInputStream(in).readObject();")),
    "a computed class": ("all unconfirmed", running("Class.forName(name);")),
    "a named class": ("phantom", running('Class.forName("shop.Cart"); Class.forName(CART);')),
    "a comment": ("phantom", running("/* Class.forName(name) */")),
    "a service that no utility provides": ("phantom", running("ServiceLoader.load(Cart.class);")),
    "a command": ("used", {"justfile": "go:\n  cd app && java org.jsoup.examples.ListLinks"}),
    "a jar in a command": ("unconfirmed", {"app/start.sh": "java -cp lib/jsoup-1.18.1.jar:. Main"}),
}


@pytest.mark.parametrize("case", JAVA_CASES)
def test_java(case, tmp_path):
    verdict, files = JAVA_CASES[case]
    assert verdicts(tmp_path, java_app(files), folder="app") == expected(verdict, JSOUP, CLI)


def test_java_follows_a_linked_folder(tmp_path):
    links = {f"{JAVA}/lib": "../../../../lib"}
    assert verdicts(tmp_path, java_app({"lib/Page.java": PARSES}), links, "app") == ({CLI}, set())


def test_gradle_follows_a_source_folder_given_from_the_root(tmp_path):
    files = {
        "settings.gradle": "include 'app'",
        "app/build.gradle": f"dependencies {{ implementation '{JSOUP}:1'\nimplementation '{CLI}:1' }}\n"
        'sourceSets.main.java.srcDir "$rootDir/lib"',
        "lib/Page.java": PARSES,
    }
    assert verdicts(tmp_path, files, folder="app") == ({CLI}, set())


@pytest.mark.parametrize(
    ("verdict", "scope", "files"),
    [
        ("phantom", "compile", {}),
        ("unconfirmed", "runtime", {}),
        ("unconfirmed", "compile", {"tax/src/main/java/tax/Rate.java": "package tax; @Component class Rate {}"}),
        ("unconfirmed", "compile", {"tax/src/main/resources/META-INF/services/java.lang.Runnable": "tax.Rate"}),
        ("unconfirmed", "compile", {"tax/pom.xml": pom("tax", "com.h2database:h2")}),
    ],
    ids=["plain classes", "run-time scope", "a component", "a service", "a driver beneath it"],
)
def test_sibling_module_that_no_code_names(verdict, scope, files, tmp_path):
    build = {
        "pom.xml": pom("top", more="<modules><module>app</module><module>tax</module></modules>"),
        "app/pom.xml": pom("app", f"shop:tax:{scope}", CLI),
        "tax/pom.xml": pom("tax"),
        "tax/src/main/java/tax/Rate.java": "package tax; class Rate {}",
    }
    assert verdicts(tmp_path, java_app(build | files), folder="app") == expected(verdict, "shop:tax", CLI)


def test_module_with_no_source_gathers_its_dependencies(tmp_path):
    files = {
        "pom.xml": pom("top", more="<modules><module>app</module><module>all</module></modules>"),
        "all/pom.xml": pom("all", "shop:app"),
    }
    assert verdicts(tmp_path, java_app(files), folder="all") == (set(), {"shop:app"})


ZLIB, EXPAT = "zlib1g-dev", "libexpat1-dev"
PACKS = "#include <zlib.h>\n"


def cmake(line=""):
    head = "project(app C)\nfind_package(ZLIB REQUIRED)\nfind_package(EXPAT REQUIRED)\nadd_executable(app main.c)\n"
    return {"app/CMakeLists.txt": head + line}


def make(objects):
    return {"app/Makefile": f"OBJECTS = main.o {objects}\napp: $(OBJECTS)\n\t$(CC) -o app $^ -lz -lexpat\n"}


C_CASES = {
    "an excluded file": ("used", {**cmake(), **EXCLUDES, "app/made/a.c": PACKS}),
    "a source above": ("used", {**cmake("target_sources(app PRIVATE ../lib/a.c)"), "lib/a.c": PACKS}),
    "a source above that is not built": ("phantom", {**cmake(), "lib/a.c": PACKS}),
    "a subdirectory above": (
        "used",
        {**cmake("add_subdirectory(../lib lib)"), "lib/CMakeLists.txt": "add_library(a a.c)", "lib/a.c": PACKS},
    ),
    "an object above": ("used", {**make("../lib/a.o"), "lib/a.c": PACKS}),
    "a header above": ("used", {**cmake(), "app/main.c": '#include "a.h"', "lib/a.h": PACKS}),
    "an included file of any name": ("used", {**cmake(), "app/main.c": '#include "a.def"', "app/a.def": PACKS}),
    "a subdirectory outside": ("all unconfirmed", cmake("add_subdirectory(../../lib lib)")),
    "an object outside": ("all unconfirmed", make("../../lib/a.o")),
    "a header outside": ("all unconfirmed", {**cmake(), "app/main.c": '#include "../../a.h"'}),
    "output outside": ("phantom", cmake("set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ../../bin)")),
    "a computed header": ("all unconfirmed", {**cmake(), "app/main.c": "#include BACKEND\n"}),
    "a header of FreeType": ("phantom", {**cmake(), "app/main.c": "#include FT_GLYPH_H\n"}),
    "a computed library": ("all unconfirmed", {**cmake(), "app/main.c": "void f(char *a) { dlopen(a, 1); }"}),
}


@pytest.mark.parametrize("case", C_CASES)
def test_c(case, tmp_path):
    verdict, files = C_CASES[case]
    files = {"app/main.c": "int main(void) {}", **files}
    assert verdicts(tmp_path, files, folder="app") == expected(verdict, ZLIB, EXPAT)


def test_c_follows_a_linked_folder(tmp_path):
    files = {**cmake(), "app/main.c": "int main(void) {}", "lib/a.c": PACKS}
    assert verdicts(tmp_path, files, {"app/lib": "../lib"}, "app") == ({EXPAT}, set())
