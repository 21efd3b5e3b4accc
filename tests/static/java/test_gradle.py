"""What a Gradle script declares, in either language."""

import pytest
from cases import write_project
from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.java.gradle import read_gradle
from depgap.static.java.gradle_script import statements
from depgap.static.walk import walk

CATALOG = """
[versions]
lib = { strictly = "2" }
[libraries]
my-lib = { group = "a", name = "b", version.ref = "lib" }
"""


def module(tmp_path, script, **others):
    files = {
        "build.gradle": script,
        "gradle.properties": "fromFile=2\n",
        "gradle/libs.versions.toml": CATALOG,
        **others,
    }
    return read_gradle(walk(write_project(tmp_path, files)), "build.gradle")


@pytest.mark.parametrize(
    "line",
    [
        "implementation 'a:b:2' // implementation 'c:d:1'",
        'implementation("a:b:2") { exclude(group = "c", module = "d") }',
        "api group: 'a',\n name: 'b', version: fromFile",
        'implementation(group = "a", name = "b", version = "2")',
        'implementation("a", "b", "2")',
        'runtimeOnly "a:b:$inScript"',
        'implementation "a:b:${project.fromFile}:linux@jar"',
        'implementation("a:b:${property("fromFile")}")',
        'implementation("a:b:${libs.versions.lib.get()}")',
        "implementation libs.my.lib",
        'add("implementation", "a:b:2")',
        "implementation(\n'a:b:2'\n)",
        "if (true) { implementation 'a:b:2' }",
        "implementation 'a:b:2'; implementation platform('c:bom:1')\nconstraints { implementation 'c:d:1' }",
    ],
)
def test_notations(tmp_path, line):
    script = f"buildscript {{ dependencies {{ classpath 'x:y:1' }} }}\next.inScript = '2'\ndependencies {{\n{line}\n}}"
    found = module(tmp_path, script)
    assert [(c.name, c.spec, c.scope, c.location.line) for c in found.claims] == [("a:b", "2", "runtime", 4)]
    assert not found.unread


def test_a_computed_line_is_unread(tmp_path):
    found = module(tmp_path, 'dependencies {\n  names.each { implementation "a:$it:1" }\n}')
    assert (found.claims, found.unread[0][0].line) == ((), 2)


def test_convention_plugins_and_settings(tmp_path):
    script = """plugins { id 'shop.java'; id 'org.springframework.boot' version '3.3.5' }
        application { mainClass.set("shop.App") }
        dependencies { testImplementation 'a:t:1'; annotationProcessor 'a:p:1' }"""
    convention = "java { toolchain { languageVersion = JavaLanguageVersion.of(21) } }\ndependencies { api 'a:c:1' }"
    found = module(tmp_path, script, **{"buildSrc/src/main/groovy/shop.java.gradle": convention})
    assert {c.name: c.scope for c in found.claims} == {"a:t": "dev", "a:p": "build", "a:c": "runtime"}
    assert (found.java, found.boot, found.main_class) == (21, 3, "shop.App")


@settings(derandomize=True, deadline=None)
@given(st.text("{}()[]\"'/*$\\\n;, a="))
def test_statements_stand_on_lines_of_the_script(script):
    lines = script.split("\n")
    assert all(statement.text[0] in lines[statement.line - 1] for statement in statements(script))
