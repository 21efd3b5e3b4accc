import pytest
from cases import write_project

from depgap.static.model.findings import CODE_ERROR, Finding
from depgap.static.model.records import Location, Package, Requirement
from depgap.tracer.audit.static_audit import check
from depgap.tracer.compare.layers import Policy, compare_layers
from depgap.tracer.report.placed import place
from depgap.tracer.trace.observation import PROJECT, Entry, Load, Observation, Verdict

AWKWARD_FILE = "a b,c: 100% <i>|`x`\n::warning::##[error]{0}[a](b)é\x1b.py"


@pytest.fixture
def repository(tmp_path):
    """A repository with a project of each ecosystem below its top."""
    files = {
        ".git/HEAD": "",
        "services/api/requirements.txt": "flask==3.0.3\ntabulate\n",
        "services/api/main.py": "import flask\nimport yaml\n",
        "services/api/util.py": "import yaml\n",
        "services/api/tests/test_main.py": "import numpy\n",
        f"services/api/{AWKWARD_FILE}": "import idna\n",
        "services/web/package.json": '{"dependencies": {"@sindresorhus/slugify": "2.2.1", "mine": "file:../mine"}}',
        "services/web/index.js": 'require("@sindresorhus/slugify"); require("lodash"); require("mine")\n',
        "services/jobs/pom.xml": "<project><groupId>a</groupId><artifactId>b</artifactId><version>1</version>"
        "<dependencies><dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId>"
        "<version>2.11.0</version></dependency></dependencies></project>",
        "services/jobs/src/main/java/App.java": "import com.google.gson.Gson;\nclass App { Gson gson; }\n",
        "services/zip/CMakeLists.txt": "project(zip C)\nfind_package(ZLIB REQUIRED)\nadd_executable(zip main.c)\n",
        "services/zip/main.c": "#include <zlib.h>\nint main(void) { return 0; }\n",
    }
    return write_project(tmp_path / "repository", files)


@pytest.fixture
def crashed(tmp_path):
    """Makes the placed audit of a run that crashed with the given words."""
    files = {"requirements.txt": "requests\ntabulate\n", "main.py": "import requests\n"}
    [static] = check(write_project(tmp_path / "shop", files), Policy())

    def make(words="KeyError: 'x'", with_finding=True):
        finding = Finding(CODE_ERROR, "error", words, locations=(Location("main.py", 1),))
        observation = Observation(
            Verdict("code-error", words, findings=(finding,) * with_finding),
            entry=Entry(("python",), "given", words),
            installed=(
                Package("requests", "installed", "2.32.3", requires=(Requirement("idna"),)),
                Package("idna", "installed", "3.10", requires=()),
                Package("tabulate", "installed", "0.9.0", requires=()),
            ),
            runtime=(Load("requests", ("import",), (PROJECT,)), Load("idna", ("import",), ("requests",))),
            output=f"Traceback\n{words}\n",
        )
        return place([compare_layers(static.analysis, Policy(), observation)])

    return make
