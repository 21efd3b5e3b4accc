"""One requirement line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from depgap.static.model.errors import InputError
from depgap.static.model.records import Location
from depgap.static.python.manifests.poetry import standard_range
from depgap.static.python.manifests.requirement import name_from_source, parse_requirement

AT = Location("requirements.txt", 7)
CLAUSES = st.tuples(
    st.sampled_from(["==", " >= ", "<", "~=", "!=", "===", "="]), st.sampled_from(["1", "1.2", "1.2.*", "2rc1", "1."])
).map("".join)
LINES = st.tuples(
    st.sampled_from(["a", "Zope.Interface", "a_b-c", "a-"]),
    st.sampled_from(["", "[x]", " [X_y, z]", "[]", "[x,]"]),
    st.lists(CLAUSES, max_size=2).map(",".join),
    st.sampled_from(
        ["", "; os_name=='nt'", ' ;python_version < "3.9" or sys_platform != "win32"', "; nope == '1'", ";"]
    ),
).map("".join)


@given(LINES)
@settings(derandomize=True, max_examples=600, deadline=None)
def test_the_quick_path_agrees_with_packaging(line):
    try:
        expected = Requirement(line)
    except InvalidRequirement:
        with pytest.raises(InputError, match=r"requirements\.txt:7"):
            parse_requirement(line, AT, "runtime")
        return
    claim = parse_requirement(line, AT, "runtime")
    assert claim.name == canonicalize_name(expected.name)
    assert set(claim.extras) == set(map(canonicalize_name, expected.extras))
    assert SpecifierSet(claim.spec) == expected.specifier
    assert (claim.marker and Marker(claim.marker)) == expected.marker


@pytest.mark.parametrize(
    ("line", "name", "extras", "source"),
    [
        ("../lib[fast]", "", ("fast",), "lib"),
        (".\\libs\\a ; os_name == 'nt'", "", (), "api/libs/a"),
        ("kit @ {root:uri}/kit", "kit", (), "api/kit"),
        ("file:///${PROJECT_ROOT}/kit#egg=Kit", "kit", (), "api/kit"),
        ("git+ssh://git@example.org/a.git#egg=b[c]", "b", ("c",), "git+ssh://git@example.org/a.git#egg=b"),
    ],
)
def test_paths_and_urls(line, name, extras, source):
    claim = parse_requirement(line, AT, "runtime", folder="api")
    assert (claim.name, claim.extras, claim.source) == (name, extras, source)


@pytest.mark.parametrize(
    "source",
    [
        "git+ssh://git@example.org/team/acme_kit.git@feature/x",
        "https://example.org/team/acme-kit/archive/refs/tags/v1.zip",
        "https://example.org/files/acme_kit-1.0-py3-none-any.whl#sha256=0",
        "git+https://example.org/team/all.git#subdirectory=libs/acme-kit",
        "dist/acme-kit-2.0rc1.tar.gz",
    ],
)
def test_the_name_behind_a_source(source):
    assert name_from_source(source) == "acme-kit"


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("^0.0", ">=0.0,<0.1"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("~1", ">=1,<2"),
        ("1.2.*", "==1.2.*"),
        (">= 1.2 < 1.5", ">=1.2,<1.5"),
        ("~2.7 || ^3.6", ">=2.7,<4"),
        ("*", ""),
    ],
)
def test_poetry_ranges(poetry, standard):
    assert standard_range(poetry) == standard
