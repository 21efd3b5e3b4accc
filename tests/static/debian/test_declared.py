from cases import write_project

from depgap.static.debian.declared import system_claims
from depgap.static.discover import discover


def test_a_c_projects_compilers_and_headers_stay_out_of_its_run(tmp_path):
    files = {"CMakeLists.txt": "", "main.c": "", "apt.txt": "build-essential\nclang-19\nlibpng-dev\nffmpeg\n"}
    (project,) = discover(write_project(tmp_path, files))
    assert [claim.name for claim in system_claims(project)] == ["ffmpeg"]


def test_debians_default_database_clients_are_claims_and_its_default_java_is_not(tmp_path):
    dockerfile = "RUN apt-get install -y default-libmysqlclient-dev default-mysql-client default-jdk python3-dev\n"
    (project,) = discover(write_project(tmp_path, {"requirements.txt": "", "main.py": "", "Dockerfile": dockerfile}))
    assert [claim.name for claim in system_claims(project)] == ["default-libmysqlclient-dev", "default-mysql-client"]
