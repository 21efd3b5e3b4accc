import pytest
from cases import write_project

from depgap.static.cpp.declared import declared
from depgap.static.discover import discover


@pytest.fixture
def project_of(tmp_path):
    def make(files):
        projects = discover(write_project(tmp_path, {"main.c": "int main(void) {}\n", **files}))
        return next(project for project in projects if project.ecosystem == "cpp")

    return make


@pytest.fixture
def claims_of(project_of):
    """Each claim as `name scope path:line`."""

    def read(files, switched_on=()):
        claims = declared(project_of(files), switched_on).claims
        return [f"{claim.name} {claim.scope} {claim.location}" for claim in claims]

    return read
