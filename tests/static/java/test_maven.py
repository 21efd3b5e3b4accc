"""What a pom declares, with its parents, properties and BOMs."""

import pytest
from cases import write_project
from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.formats.xml_file import parse_xml
from depgap.static.java.catalog import Closure
from depgap.static.java.maven import read_pom
from depgap.static.model.errors import InputError
from depgap.static.model.records import Package, Requirement
from depgap.static.walk import walk


def dependency(name, more=""):
    group, artifact = name.split(":")
    return f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>{more}</dependency>"


def module(tmp_path, files, manifest="pom.xml"):
    return read_pom(walk(write_project(tmp_path, files)), manifest)


def test_a_child_overrides_its_parent_and_takes_versions_from_a_bom(tmp_path):
    name = "<groupId>shop</groupId><artifactId>{}</artifactId><version>4</version>"
    files = {
        "pom.xml": f"""<project>{name.format("parent")}<modules><module>app</module></modules>
            <properties><lib>1</lib><java.version>1.8</java.version></properties>
            <dependencyManagement><dependencies>{dependency("shop:bom", "<scope>import</scope>")}
            </dependencies></dependencyManagement>
            <dependencies>{dependency("a:inherited", "<version>${lib}</version>")}</dependencies></project>""",
        "bom/pom.xml": f"""<project>{name.format("bom")}<packaging>pom</packaging><dependencyManagement><dependencies>
            {dependency("a:managed", "<version>[2,3)</version><scope>test</scope>")}
            </dependencies></dependencyManagement></project>""",
        "app/pom.xml": f"""<project><parent>{name.format("parent")}</parent><artifactId>app</artifactId>
            <properties><lib>9</lib></properties><dependencies>
            {dependency("a:managed")}
            {dependency("${project.groupId}:core", "<version>${project.version}</version>")}
            </dependencies></project>""",
    }
    app = module(tmp_path, files, "app/pom.xml")
    assert [(c.name, c.spec, c.scope, c.exact, str(c.location)) for c in app.claims] == [
        ("a:managed", "[2,3)", "dev", False, "app/pom.xml:3"),
        ("shop:core", "4", "runtime", True, "app/pom.xml:4"),
        ("a:inherited", "9", "runtime", True, "pom.xml:5"),
    ]
    assert (app.name, app.root, app.java, app.unread) == ("shop:app", "pom.xml", 8, ())


def test_profiles_plugins_and_comments(tmp_path):
    text = f"""<project><!-- <dependencies>{dependency("a:commented")}</dependencies> --><name>Bj&oslash;rn</name>
        <build><plugins><plugin><dependencies>{dependency("a:of-a-plugin")}</dependencies></plugin></plugins></build>
        <profiles><profile><id>cloud</id><dependencies>{dependency("a:optional")}</dependencies></profile>
        <profile><activation><activeByDefault>true</activeByDefault></activation>
        <dependencies>{dependency("a:usual")}{dependency("a:x-${flavour}")}</dependencies></profile></profiles></project>"""
    found = module(tmp_path, {"pom.xml": text})
    assert [(c.name, c.scope) for c in found.claims] == [("a:usual", "runtime"), ("a:optional", "extra")]
    assert "flavour" in found.unread[0][1]


def test_cycles_and_doubling_properties_end(tmp_path):
    name = "<groupId>g</groupId><artifactId>a</artifactId>"
    text = f"""<project><parent>{name}<relativePath>.</relativePath></parent>{name}<modules><module>.</module></modules>
        <properties><v>{"${v}" * 50}</v></properties>
        <dependencies>{dependency("a:b", "<version>${v}</version>")}</dependencies></project>"""
    assert len(module(tmp_path, {"pom.xml": text}).claims[0].spec) <= 1000


@pytest.mark.parametrize(
    "text",
    [
        '<!DOCTYPE project [<!ENTITY a SYSTEM "secret.txt">]><project>&a;</project>',
        "<project>&nothing;</project>",
        "<a>" * 5000,
        "<settings/>",
        "<project><dependencies><dependency/></dependencies></project>",
        "",
    ],
)
def test_what_maven_would_refuse_names_the_file(tmp_path, text):
    with pytest.raises(InputError, match=r"pom\.xml"):
        module(tmp_path, {"pom.xml": text})


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["<a>", "</a>", "<b/>", "&amp;", "&x;", "<!--", "-->", "\n", "\0", "<![CDATA[", "]]>"]))
)
def test_any_xml_parses_or_is_refused_plainly(pieces):
    try:
        assert parse_xml(f"<project>{''.join(pieces)}</project>", "pom.xml").tag == "project"
    except InputError as error:
        refusal = error.message
    else:
        return
    assert refusal.startswith("pom.xml:")


def test_what_lies_beneath_the_claims_is_walked_only_when_they_do_not_answer():
    asked = []

    def describe(name):
        asked.append(name)
        return Package(name, "project", requires=(Requirement("base"),))

    supplied = Closure(["top"], describe)
    assert "top" in supplied
    assert asked == []
    assert "base" in supplied
    assert list(supplied) == asked == ["top", "base"]
