"""From a finding of `check` to the edit that answers it."""

from dataclasses import replace

import pytest

from depgap.static.model.changes import Add, AddExtra, Cap, Remove
from depgap.static.model.findings import UNKNOWN_EXTRA, Finding, WrongExtra
from depgap.static.model.records import Location
from depgap.tracer.compare.layers import Policy, compare_layers
from depgap.tracer.repair.remedies import Remedy, for_findings
from depgap.tracer.trace.observation import MissingPackage, Observation, Verdict

IMAGE = 'FROM python:3.12\nCOPY . .\nRUN pip install {}\nCMD ["python", "main.py"]\n'
METADATA = '[project]\nname = "app"\nversion = "1"\ndependencies = [{}]\n'
BOOT = "org.springframework.boot"
JACKSON = "com.fasterxml.jackson.core"
USES_JACKSON = {"src/main/java/A.java": f"import {JACKSON}.JsonParser;\nclass A {{}}\n"}


def remedies(folder):
    return list(for_findings(compare_layers(folder.analysis(), Policy())))


def expect(folder, files):
    """The first choice for each finding makes the marked edits, and leaves no finding to answer."""
    folder.fill(folder.before(files))
    folder.expect(files, *dict.fromkeys(remedy.choices[0] for remedy in remedies(folder)))
    assert remedies(folder) == []


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": 'six\n«→standard-imghdr; python_version >= "3.13"\n»', "main.py": "import imghdr, six\n"},
        {
            "pyproject.toml": METADATA.format('"six>=1.16", "toolz>=1"'),
            "requirements.txt": "«six==1.10→six>=1.16»  # old\n«→toolz>=1\n»",
            "Dockerfile": IMAGE.format("-r requirements.txt"),
            "main.py": "import six, toolz\n",
        },
        {
            "pyproject.toml": METADATA.format('"six>=1"«→, "toolz>=1.0.0"»'),
            "requirements.txt": "six==1.16.0\ntoolz==1.0.0\n",
            "Dockerfile": IMAGE.format("-r requirements.txt"),
            "main.py": "import six, toolz\n",
        },
        {
            "requirements.txt": "six\ntoolz>=1\n",
            "Dockerfile": IMAGE.format('--no-cache-dir \\\n    six«→ \\\n    "toolz>=1"» && echo done'),
            "main.py": "import six, toolz\n",
        },
        {
            "package.json": '{"private": true, "scripts": {"prepare": "husky"}, "devDependencies": {«→"husky": "*"»}}',
            "index.js": "",
        },
        {
            "CMakeLists.txt": "project(x C)\nfind_package(ZLIB REQUIRED)\nadd_executable(x main.c)\n"
            "target_link_libraries(x PRIVATE ZLIB::ZLIB)\n",
            "vcpkg.json": '{"dependencies": [«→"zlib"»]}',
            "main.c": "#include <zlib.h>\n",
        },
    ],
    ids=["removed module", "deployed list", "metadata", "Dockerfile", "install script", "vcpkg"],
)
def test_a_finding_is_answered(folder, files):
    expect(folder, files)


def test_a_wrong_distribution_is_replaced_and_a_look_alike_is_left(folder):
    folder.fill({"requirements.txt": "jwt\nreqeusts\n", "main.py": "import jwt\njwt.encode({}, 'k')\n"})
    found = {one.name: one.choices if isinstance(one, Remedy) else None for one in remedies(folder)}
    assert found == {"jwt": (Add("pyjwt", replaces="jwt"),), "reqeusts": None}


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "uvicorn[a, «standart→standard»]>=0.30  # standart\n"},
        {"pyproject.toml": '[tool.poetry.dependencies]\nuvicorn = {version="*", extras=["«standart→standard»"]}\n'},
    ],
)
def test_an_extra_is_renamed(folder, files):
    folder.expect(files, AddExtra("uvicorn", "standard", replaces="standart"))


def test_the_words_of_a_dockerfile_are_quoted_for_the_shell(folder):
    files = {"Dockerfile": IMAGE.format('«six→"six<2"»« cycler→» toolz«→ mdurl»'), "main.py": "import six\n"}
    folder.expect(files, Cap("six", "2"), Remove("cycler"), Add("mdurl"))


def test_spring_boot_gets_the_one_starter_that_brings_all_that_is_missing(folder):
    script = f"plugins {{ id '{BOOT}' version '3.3.5' }}\ndependencies {{\n}}\n"
    source = (
        f"import {BOOT}.SpringApplication;\nimport org.springframework.web.bind.annotation.GetMapping;\nclass A {{}}\n"
    )
    folder.fill({"build.gradle": script, "src/main/java/A.java": source})
    assert {remedy.choices[0] for remedy in remedies(folder)} == {Add(f"{BOOT}:spring-boot-starter-web")}


def test_a_package_that_a_misspelled_extra_lacks_comes_with_the_corrected_one(folder):
    folder.fill({"requirements.txt": "httpx[http-2]\n", "main.py": "import httpx\n"})
    wrong = Finding(UNKNOWN_EXTRA, "error", "", "httpx", detail=WrongExtra("httpx", "http-2", "http2"))
    verdict = Verdict("missing-dependency", "", (MissingPackage("h2", "h2", None, "httpx", "http2"),), (wrong,))
    found = for_findings(compare_layers(folder.analysis(), Policy(), Observation(verdict)))
    assert [remedy.choices for remedy in found] == [(AddExtra("httpx", "http2", "http-2"),)] * 2


@pytest.mark.parametrize(
    ("plugin", "first"),
    [("java", "io.swagger.core.v3:swagger-annotations"), (BOOT, "org.springdoc:springdoc-openapi-starter-webmvc-ui")],
)
def test_a_less_common_artifact_is_added_and_an_unknown_one_is_left(plugin, first, folder):
    source = "import io.swagger.v3.oas.annotations.Operation;\nimport net.invented.thing.B;\nclass A {}\n"
    folder.fill({"build.gradle": f"plugins {{ id '{plugin}' version '3.3.5' }}\n", "src/main/java/A.java": source})
    assert [one.choices[0] if isinstance(one, Remedy) else None for one in remedies(folder)] == [Add(first), None]


def test_an_npm_name_is_added_only_if_it_or_its_scope_is_known(folder):
    names = [
        "apollo-server",
        "@fastify/view",
        "@nestjs/invented",
        "@zxy-invented/core",
        "@types/invented",
        "zxy-invented",
    ]
    folder.fill({"package.json": "{}", "index.js": "".join(f'require("{name}");\n' for name in names)})
    assert {one.name for one in remedies(folder) if isinstance(one, Remedy)} == set(names[:3])


@pytest.mark.parametrize(
    ("declared", "code", "starter"),
    [
        (
            "test",
            "import org.springframework.boot.SpringApplication;\nimport org.springframework.http.HttpStatus;",
            "web",
        ),
        ("web", "import org.thymeleaf.context.Context;", "thymeleaf"),
        ("aop", "import jakarta.servlet.Filter;\nimport org.springframework.http.HttpStatus;", "web"),
        ("security", "import com.fasterxml.jackson.databind.JsonNode;\n@SpringBootApplication @RestController", "web"),
    ],
    ids=["only the tests have its parts", "not Spring's own", "its server has the API", "nothing imports it"],
)
def test_a_lost_starter_comes_back_whole(declared, code, starter, folder):
    line = f"{'testImplementation' if declared == 'test' else 'implementation'} '{BOOT}:spring-boot-starter-{declared}'"
    script = f"plugins {{ id '{BOOT}' version '3.3.5' }}\ndependencies {{\n{line}\n}}\n"
    folder.fill({"build.gradle": script, "src/main/java/A.java": f"{code}\nclass A {{}}\n"})
    assert {remedy.choices[0] for remedy in remedies(folder)} == {Add(f"{BOOT}:spring-boot-starter-{starter}")}


@pytest.mark.parametrize(
    ("host", "code", "absent", "extra", "advice", "change"),
    [
        (
            "beautifulsoup4",
            "import bs4\nbs4.BeautifulSoup('', 'lxml')",
            "lxml",
            "lxml",
            "beautifulsoup4[lxml]",
            AddExtra("beautifulsoup4", "lxml"),
        ),
        ("pandas", "import pandas\npandas.read_excel('a.xlsx')", "openpyxl", "excel", "openpyxl", Add("openpyxl")),
    ],
)
def test_a_check_a_run_and_a_fix_give_the_same_advice(host, code, absent, extra, advice, change, folder):
    folder.fill({"requirements.txt": host, "main.py": code})
    stopped = Observation(Verdict("missing-dependency", "", (MissingPackage(absent, absent, None, host, extra),)))
    for observation in (None, stopped):
        audit = compare_layers(folder.analysis(), Policy(), observation)
        assert [finding.hint for finding in audit.findings] == [f"add {advice} to requirements.txt"]
        assert [remedy.choices[0] for remedy in for_findings(audit)] == [change]


@pytest.mark.parametrize(
    ("host", "part"),
    [
        ("<optional>true</optional>", "<optional>true</optional>"),
        ("<scope>provided</scope>", "<scope>provided</scope>"),
        ("", ""),
    ],
)
def test_a_part_of_an_optional_library_stays_as_optional(host, part, folder):
    entry = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>2.17.0</version>{}</dependency>"
    entries = f"«→{entry.format(JACKSON, 'jackson-core', part)}»{entry.format(JACKSON, 'jackson-databind', host)}"
    pom = f"<project><groupId>g</groupId><artifactId>x</artifactId><dependencies>{entries}</dependencies></project>"
    expect(folder, {"pom.xml": pom, **USES_JACKSON})


def test_a_part_of_a_compile_only_library_is_tried_as_that_first(folder):
    lines = f"«→  compileOnly '{JACKSON}:jackson-core:2.17.0'\n»  compileOnly '{JACKSON}:jackson-databind:2.17.0'\n"
    files = {"build.gradle": f"dependencies {{\n{lines}}}\n", **USES_JACKSON}
    folder.fill(folder.before(files))
    assert remedies(folder)[0].choices[1] == Add(f"{JACKSON}:jackson-core")
    expect(folder, files)


def test_a_starter_comes_back_where_only_its_server_is_absent(folder):
    line = "implementation 'org.springframework:spring-webmvc'"
    code = "import jakarta.servlet.Filter;\nimport org.springframework.http.HttpStatus;\nclass A {}\n"
    script = f"plugins {{ id '{BOOT}' version '3.3.5' }}\ndependencies {{\n{line}\n}}\n"
    folder.fill({"build.gradle": script, "src/main/java/A.java": code})
    [remedy] = (one for one in remedies(folder) if "servlet" in one.name)
    assert remedy.choices[0] == Add(f"{BOOT}:spring-boot-starter-web")


def test_a_development_package_that_stopped_the_run_is_moved_although_the_image_installs_it(folder):
    lists = {"requirements.txt": "mdurl\n", "requirements-dev.txt": "six\n", "main.py": "import mdurl, six\n"}
    folder.fill(lists)
    analysis = replace(folder.analysis(), deploys_development=Location("Dockerfile", 3))
    stopped = Observation(Verdict("missing-dependency", "", (MissingPackage("six", "six", Location("main.py", 1)),)))
    audit = compare_layers(analysis, Policy(), stopped)
    assert [finding.severity for finding in audit.findings] == ["warning"]
    assert [remedy.choices[0] for remedy in for_findings(audit)] == [Add("six")]


@pytest.mark.parametrize(
    ("file", "made_up", "is_added"),
    [
        ("test/jsx/basic.jsx", "zz-one zz-two zz-three", False),
        ("test/jsx/basic.test.jsx", "zz-one zz-two zz-three", True),
        ("test/basic.jsx", "zz-one zz-two zz-three", True),
        ("test/jsx/basic.jsx", "zz-one", True),
    ],
)
def test_a_sample_among_made_up_imports_gets_no_package(file, made_up, is_added, folder):
    others = "".join(f"require('{name}');" for name in made_up.split())
    folder.fill({"package.json": "{}", "index.js": "", file: "import 'react';", "test/cjs/both.js": others})
    assert [one.choices for one in remedies(folder) if isinstance(one, Remedy)] == [(Add("react", "dev"),)] * is_added
