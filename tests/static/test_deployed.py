"""What a Dockerfile or a deploy workflow installs is a claim for run time."""

import json

import pytest
from cases import write_project
from in_process import checked

from depgap.static.debian.declared import only_for_builder, system_claims
from depgap.static.discover import discover, read
from depgap.static.model.project import RuntimeFacts

PYPROJECT = '[project]\nname = "shop"\nversion = "1"\ndependencies = ["bottle>=0.13", "arrow"]\n'
SHOP = {"pyproject.toml": PYPROJECT, "requirements.txt": "bottle\n", "serve.py": "import bottle\nimport arrow\n"}
START = 'CMD ["python", "serve.py"]\n'


def image(*lines, base="python:3.11-slim", start=START):
    return {"Dockerfile": "\n".join((f"FROM {base}", "WORKDIR /srv", "COPY . .", *lines, start))}


def found(root, files, *severities):
    findings = checked(write_project(root, files))["findings"]
    return {(f["code"], f["package"]) for f in findings if f["severity"] in (severities or ("error",))}


@pytest.mark.parametrize(
    "lines",
    [
        ["RUN pip install --no-cache-dir -U pip && pip3 install -r requirements.txt"],
        ['RUN ["python", "-m", "pip", "install", "--requirement=requirements.txt"]'],
        ["ARG LIST=requirements.txt", "RUN uv pip install --system \\", "  # all of it", "  -r ${LIST}"],
        ["COPY requirements.txt /tmp/list.txt", "RUN cd /tmp && pip install -r list.txt"],
        ["RUN --mount=type=bind,source=requirements.txt,target=/r.txt pip install -r /r.txt"],
        ["RUN <<EOF", "set -e", "pip install -r requirements.txt", "EOF"],
        ["RUN pip install --timeout 60 bottle>=0.13"],
    ],
)
def test_an_import_that_the_deployed_list_lacks_is_missing(lines, tmp_path):
    assert found(tmp_path, SHOP | image(*lines)) == {("DG101", "arrow")}


@pytest.mark.parametrize(
    "dockerfile",
    [
        image("RUN pip install -r requirements.txt && pip install ."),
        image("RUN pip install -r requirements.txt arrow"),
        image("RUN pip install -r requirements.txt", "RUN ./more.sh"),
        image("RUN pip install -r requirements.txt $(cat more.txt)"),
        image("RUN uv export -o requirements.txt && pip install -r requirements.txt"),
        image("RUN pip install -r requirements.txt", 'RUN if [ "$ALL" ]; then pip install arrow; fi'),
        image("RUN pip install -r requirements.txt", base="example/has-everything:2"),
        image("RUN pip install -r requirements.txt", start='CMD ["uv", "run", "serve.py"]'),
        image("RUN pip install -r requirements.txt", start='CMD ["bash"]'),
    ],
)
def test_an_image_that_may_have_more_is_not_blamed(dockerfile, tmp_path):
    assert found(tmp_path, SHOP | dockerfile) == set()


def test_code_that_the_image_never_starts_only_makes_a_warning(tmp_path):
    files = (
        SHOP | image("RUN pip install -r requirements.txt") | {"serve.py": "import bottle", "report.py": "import arrow"}
    )
    assert found(tmp_path, files, "error", "warning") == {("DG407", "arrow")}


def test_a_pin_outside_the_other_manifests_range_is_a_warning(tmp_path):
    files = SHOP | image("RUN pip install -r requirements.txt") | {"requirements.txt": "bottle==0.12.1\narrow\n"}
    assert found(tmp_path, files, "error", "warning") == {("DG407", "bottle")}


@pytest.mark.parametrize(
    ("classifiers", "errors"), [("", set()), ('classifiers = ["Development Status :: 4 - Beta"]', {("DG407", "arrow")})]
)
def test_what_only_the_deployed_list_has_fails_only_a_published_package(classifiers, errors, tmp_path):
    metadata = PYPROJECT.replace(', "arrow"', "") + classifiers + '\n[project.scripts]\nshop = "shop:main"\n'
    files = {"pyproject.toml": metadata, "requirements.txt": "bottle\narrow\n", "shop/__init__.py": SHOP["serve.py"]}
    assert found(tmp_path, files | image("RUN pip install -r requirements.txt", start="CMD python -m shop")) == errors


def test_a_literal_list_is_a_manifest_by_itself(tmp_path):
    files = {"serve.py": SHOP["serve.py"]} | image("RUN pip install 'bottle==0.13.2' six")
    assert found(tmp_path, files) == {("DG101", "arrow")}


@pytest.mark.parametrize(("name", "errors"), [("deploy", {("DG101", "arrow")}), ("tests", set())])
def test_only_a_workflow_that_deploys_counts(name, errors, tmp_path):
    workflow = "jobs:\n  ship:\n    steps:\n      - run: |\n          pip install -r requirements.txt -t out\n"
    assert found(tmp_path, SHOP | {f".github/workflows/{name}.yml": workflow}) == errors


def test_a_dockerfile_saved_on_windows_reads_the_same(tmp_path):
    text = "\ufeff" + image("RUN pip install \\", " -r requirements.txt")["Dockerfile"].replace("\n", "\r\n")
    assert found(tmp_path, SHOP | {"Dockerfile": text}) == {("DG101", "arrow")}


@pytest.mark.parametrize(("base", "errors"), [("python:3.11-slim", set()), ("python:3.13", {("DG101", "legacy-cgi")})])
def test_the_image_names_the_python(base, errors, tmp_path):
    assert (
        found(tmp_path, {"requirements.txt": "", "serve.py": "import cgi"} | image(base=base), "error", "warning")
        == errors
    )


@pytest.mark.parametrize(
    ("final", "withheld"),
    [
        ("FROM python:3.12-slim\nCOPY --from=build /wheels /wheels", {"libxml2", "git"}),
        ("FROM python:3.12-slim\nENV KEEP=libxml2\nRUN apt-get -qq install -y $KEEP", {"git"}),
        ("FROM build", set()),
        ("FROM python:3.12\n", set()),
        ("FROM python:3.12-slim\nCOPY --from=build /usr/lib /usr/lib", set()),
    ],
)
def test_the_run_lacks_what_only_a_builder_stage_installs(final, withheld, tmp_path):
    dockerfile = f'FROM python:3.12-slim AS build\nARG TOOLS="libxml2 git"\nRUN apt-get install -y $TOOLS\n{final}\n'
    (project,) = discover(write_project(tmp_path, {"requirements.txt": "", "main.py": "", "Dockerfile": dockerfile}))
    assert {claim.name for claim in system_claims(project)} == {"libxml2", "git"}
    assert only_for_builder(project) == withheld


@pytest.mark.parametrize(
    ("base", "errors"), [("eclipse-temurin:17-jre", {("DG407", None)}), ("amazoncorretto:21", set())]
)
def test_an_image_too_old_for_the_classes_is_an_error(base, errors, tmp_path):
    pom = "<project><artifactId>a</artifactId><properties><java.version>21</java.version></properties></project>"
    dockerfile = f"FROM maven:3.9-eclipse-temurin-21 AS build\nFROM {base}\nCOPY --from=build /a.jar /\n"
    assert found(tmp_path, {"pom.xml": pom, "src/main/java/A.java": "class A {}", "Dockerfile": dockerfile}) == errors


APP = {"scripts": {"build": "tsc", "dev": "nodemon a.js", "start": "node a.js"}, "private": True}
TOOLS = {"devDependencies": {"typescript": "^5", "nodemon": "^3"}}


@pytest.mark.parametrize(
    ("lines", "start", "errors"),
    [
        (["RUN npm ci --omit=dev", "RUN npm run build"], "npm start", {"typescript"}),
        (["ENV NODE_ENV=production", "RUN npm install && npm run build"], "npm start", {"typescript"}),
        (["RUN npm ci --only=production"], "npm run dev", {"nodemon"}),
        (["RUN npm ci && npm run build && npm prune --omit=dev"], "npm start", set()),
        (["ENV NODE_ENV=production", "RUN npm ci --include=dev", "RUN npm run build"], "npm start", set()),
        (["RUN npm i -g typescript && npm ci --omit=dev", "RUN npm run build"], "npm start", set()),
        (["RUN npm ci --omit=dev", "RUN npm run build || true"], "npm start", set()),
    ],
)
def test_a_production_install_lacks_the_development_tools(lines, start, errors, tmp_path):
    files = {"package.json": json.dumps(APP | TOOLS), "a.js": ""} | image(*lines, base="node:20", start=f"CMD {start}")
    assert found(tmp_path, files) == {("DG103", name) for name in errors}


@pytest.mark.parametrize(
    ("install", "severity"), [("npm ci", "warning"), ("npm ci --omit=dev", "error"), ("npm i --omit=dev ms@2", None)]
)
def test_a_dev_dependency_in_shipped_code_fails_only_an_image_without_it(install, severity, tmp_path):
    files = {"package.json": json.dumps(APP | {"devDependencies": {"ms": "^2"}}), "a.js": 'require("ms")'}
    findings = checked(write_project(tmp_path, files | image(f"RUN {install}", base="node:20", start="")))["findings"]
    assert [f["severity"] for f in findings if f["package"] == "ms"] == ([severity] if severity else [])


def test_the_image_names_the_node(tmp_path):
    files = {"package.json": json.dumps(APP), "a.js": "", "Dockerfile": "ARG V=18\nFROM node:${V}-alpine"}
    (project,) = discover(write_project(tmp_path, files))
    assert read(project, RuntimeFacts()).language_version == "18"


def test_a_deploy_workflow_that_builds_without_the_tools(tmp_path):
    workflow = "jobs:\n  ship:\n    steps:\n      - run: npm ci --omit=dev\n      - run: npm run build\n"
    files = {"package.json": json.dumps(APP | TOOLS), "a.js": "", ".github/workflows/deploy.yml": workflow}
    assert found(tmp_path, files) == {("DG103", "typescript")}


@pytest.mark.parametrize(("install", "errors"), [("uv sync", set()), ("uv sync --no-dev", {("DG103", "arrow")})])
def test_a_development_group_that_the_image_installs_breaks_nothing(install, errors, tmp_path):
    metadata = PYPROJECT.replace(', "arrow"', "") + '[dependency-groups]\ndev = ["arrow"]\n'
    assert (
        found(tmp_path, {"pyproject.toml": metadata, "serve.py": SHOP["serve.py"]} | image(f"RUN {install}")) == errors
    )


@pytest.mark.parametrize(("base", "errors"), [("openjdk:8-jre", 0), ("eclipse-temurin:17", 1)])
def test_the_images_java_may_lack_what_the_language_level_had(base, errors, tmp_path):
    pom = "<project><artifactId>a</artifactId><properties><java.version>1.8</java.version></properties></project>"
    code = "import javax.xml.bind.JAXB;\nclass A { JAXB b; }"
    assert len(found(tmp_path, {"pom.xml": pom, "src/main/java/A.java": code, "Dockerfile": f"FROM {base}"})) == errors
