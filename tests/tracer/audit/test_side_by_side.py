"""Large projects are read in processes of their own, with the same result."""

from cases import depgap, write_project

GSON = "<dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId></dependency>"
OTHERS = {
    "java/pom.xml": f"<project><artifactId>a</artifactId><dependencies>{GSON}</dependencies></project>",
    "java/src/main/java/A.java": "import com.google.gson.Gson;\nimport okhttp3.Call;\nclass A {}\n",
    "node/package.json": '{"dependencies": {"express": "4"}}',
    "node/index.js": "require('express');\nrequire('qs');\n",
    "cpp/CMakeLists.txt": "project(a)\nadd_executable(a main.cpp)\n",
    "cpp/main.cpp": "#include <zlib.h>\n",
    "broken/requirements.txt": "not a requirement\n",
    "broken/main.py": "",
}


def test_the_report_is_that_of_each_project_alone(tmp_path):
    for name, module, size in (("api", "yaml", 500), ("tiny", "idna", 0), ("worker", "PIL", 600)):
        files = {f"part_{number}.py": "import json\n" for number in range(size)}
        write_project(tmp_path / name, {"requirements.txt": "humanize\n", "main.py": f"import {module}\n", **files})

    together = depgap("check", write_project(tmp_path, OTHERS))

    assert together.returncode == 1
    assert "pillow" in together.stdout
    assert together.stdout == depgap("check", tmp_path, "--strict").stdout  # which stays in one process
