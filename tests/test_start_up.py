"""`check` starts quickly, because it imports only what it needs."""

import subprocess
import sys

from cases import write_project

CHECK = "import sys; from depgap.tracer.cli.main import main; main(['check']); print(*sys.modules, file=sys.stderr)"


def test_a_check_imports_nothing_that_only_a_run_needs(tmp_path):
    write_project(tmp_path, {"requirements.txt": "httpx\n", "main.py": "import httpx\n"})
    done = subprocess.run([sys.executable, "-c", CHECK], cwd=tmp_path, capture_output=True, text=True, check=True)
    modules = done.stderr.split()
    assert "depgap.static.python.analysis" in modules
    for_runs = ("depgap.tracer.trace", "depgap.tracer.run", "depgap.tracer.ecosystems", "docker", "rich")
    assert [module for module in modules if module.startswith(for_runs)] == []
