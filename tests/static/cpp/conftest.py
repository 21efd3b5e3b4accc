import pytest

from depgap.static.cpp.declared import declared


@pytest.fixture
def claims_of(project_of):
    """Each claim as `name scope path:line`."""

    def read(files, switched_on=()):
        claims = declared(project_of(files), switched_on).claims
        return [f"{claim.name} {claim.scope} {claim.location}" for claim in claims]

    return read
