"""Large projects are read in processes of their own, with the same result."""

from cases import depgap, write_project


def test_the_report_is_that_of_each_project_alone(tmp_path):
    for name, module, size in (("api", "yaml", 500), ("tiny", "idna", 0), ("worker", "PIL", 600)):
        files = {f"part_{number}.py": "import json\n" for number in range(size)}
        write_project(tmp_path / name, {"requirements.txt": "humanize\n", "main.py": f"import {module}\n", **files})

    together = depgap("check", tmp_path)

    assert together.returncode == 1
    assert "pillow" in together.stdout
    assert together.stdout == depgap("check", tmp_path, "--strict").stdout  # which stays in one process
