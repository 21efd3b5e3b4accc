"""The source scanner and the table."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.java import jdk, table
from depgap.static.java.source import scan

NOISE = ["/* import x.Y;\n */", '// import x.Y; "\n', '"import x.Y; \\" //"', "'\"'", '"""\nimport x.Y; "\n"""', "\n"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(NOISE)))
def test_comments_and_literals_hide_nothing_and_show_nothing(noise):
    before = " ".join(noise)
    assert scan(f"{before} import static a.b.C.*;").imports == (("a.b.C", before.count("\n") + 1),)


@pytest.mark.parametrize(
    ("code", "has_main"),
    [
        ("static public void main(final String... a) {}", True),
        ("void main() {}", True),
        ("fun main(args: Array<String>) {}", True),
        ("void main(int size) {}", False),
        ("// public static void main(String[] a)", False),
    ],
)
def test_main_methods(code, has_main):
    assert scan(code).has_main is has_main


@pytest.mark.parametrize(
    ("name", "provider"),
    [
        ("org.junit.Assert.assertEquals", "junit:junit"),
        ("org.junit.jupiter.api", "org.junit.jupiter:junit-jupiter-api"),
        ("org.junit.unheard.Of", None),
        ("javax.annotation.Nullable", "com.google.code.findbugs:jsr305"),
        ("javax.annotation.PostConstruct", "javax.annotation:javax.annotation-api"),
    ],
)
def test_the_usual_provider(name, provider):
    assert next(iter(table.providers(name)), None) == provider


def test_the_table_claims_nothing_that_a_jdk_has():
    prefixes = [prefix.strip("~.*") for artifact in table.ARTIFACTS.values() for prefix in artifact.provides]
    assert [prefix for prefix in prefixes if jdk.has(prefix, 17)] == []
