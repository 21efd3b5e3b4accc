"""Which Dockerfile says how a project is started."""

import pytest
from cases import write_project
from in_process import checked

IMAGE = "FROM python:3.12\nCOPY . .\nRUN pip install -r requirements.txt\n"
SERVED = IMAGE + "CMD gunicorn -k gevent main:app\n"


def missing(root, files):
    project = {"requirements.txt": "flask", "main.py": "import flask", **files}
    return {one["package"] for one in checked(write_project(root, project))["findings"] if one["kind"] == "missing"}


@pytest.mark.parametrize("name", ["Dockerfile", "Containerfile", "Dockerfile.prod", "docker/Dockerfile"])
def test_the_production_image_needs_the_server_that_it_starts(tmp_path, name):
    assert missing(tmp_path, {name: SERVED}) == {"gunicorn", "gevent"}


@pytest.mark.parametrize("name", ["Dockerfile.dev", "Dockerfile.monitor"])
def test_an_image_for_another_purpose_does_not_count(tmp_path, name):
    assert missing(tmp_path, {name: SERVED}) == set()


def test_a_last_stage_for_development_does_not_hide_the_production_command(tmp_path):
    stages = SERVED.replace("3.12", "3.12 AS app") + "FROM app AS dev\nCMD python main.py\n"
    assert missing(tmp_path, {"Dockerfile": stages}) == {"gunicorn", "gevent"}
