"""Declarations in Gradle scripts and version catalogs."""

import pytest

from depgap.static.model.changes import Add, CannotEdit, Remove

IO, GSON = "commons-io:commons-io", "com.google.code.gson:gson"
CORE, DATABIND = "com.fasterxml.jackson.core:jackson-core", "com.fasterxml.jackson.core:jackson-databind"
ADD_IO, CATALOG = Add(IO, version="2.1"), "gradle/libs.versions.toml"


def block(*lines):
    return "dependencies {\n" + "".join(lines) + "}\n"


@pytest.mark.parametrize(
    ("name", "script", "change"),
    [
        (
            "build.gradle",
            f"plugins {{\n\tid 'java'\n}}\n«→\ndependencies {{\n\timplementation '{IO}:2.1'\n}}\n»",
            ADD_IO,
        ),
        ("build.gradle.kts", f'dependencies {{«→\n    implementation("{IO}:2.1")\n»}}\n', ADD_IO),
        (
            "build.gradle",
            f"buildscript {{\n  dependencies {{ classpath 'a:b:1' }}\n}}\ndependencies {{\r\n"
            f'  implementation("{GSON}:2") {{\r\n    exclude group: "x"\r\n  }}\r\n«→  implementation("{IO}:2.1")\r\n»'
            '  testImplementation("junit:junit:4")\r\n}\r\n',
            ADD_IO,
        ),
        ("build.gradle", block(f"  api '{GSON}:2'\n«→  testImplementation '{IO}'\n»"), Add(IO, "dev", spec="")),
        ("build.gradle", block(f"  «testImplementation→implementation» '{IO}:1' // files\n"), ADD_IO),
        (
            "build.gradle",
            "def j = '2.9'\n" + block(f'  implementation "{CORE}:$j"\n«→  implementation "{DATABIND}:$j"\n»'),
            Add(DATABIND),
        ),
        (
            "build.gradle",
            block(
                "«→    compileOnly 'org.projectlombok:lombok:1'\n"
                "    annotationProcessor 'org.projectlombok:lombok:1'\n»"
            ),
            Add("org.projectlombok:lombok", version="1"),
        ),
        (
            "build.gradle.kts",
            block(f'  // stays\n«  implementation("{IO}:1") {{\n    isTransitive = false\n  }} // goes\n→»'),
            Remove(IO),
        ),
        ("build.gradle", block("«  implementation group: 'commons-io',\n    name: 'commons-io'\n→»"), Remove(IO)),
    ],
)
def test_a_script(folder, name, script, change):
    folder.expect({name: script}, change)


def test_a_sibling_is_declared_as_a_project(folder):
    files = {"settings.gradle": "include 'app', 'libs:core'\n", "libs/core/build.gradle": "plugins { id 'java' }\n"}
    script = block("«→    implementation project(':libs:core')\n»")
    folder.expect({**files, "app/build.gradle": script}, Add("project:core"), project="app")


VERSIONS = '[versions]\n{}jackson = "2.9"\n\n[libraries]\n'
CORE_ENTRY = f'jackson-core = {{ module = "{CORE}", version.ref = "jackson" }}\n'
IO_ENTRY = f'commons-io = {{ module = "{IO}", version.ref = "commons-io" }}\n'
USES_CORE, USES_IO = "    implementation(libs.jackson.core)\n", "    implementation(libs.commons.io)\n"


@pytest.mark.parametrize(
    ("script", "catalog", "change"),
    [
        (
            f"{USES_CORE}«→{USES_IO}»",
            VERSIONS.format('«→commons-io = "2.1"\n»') + f"«→{IO_ENTRY}»{CORE_ENTRY}",
            ADD_IO,
        ),
        (
            f"{USES_CORE}«→    implementation(libs.jackson.databind)\n»",
            VERSIONS.format("")
            + f'{CORE_ENTRY}«→jackson-databind = {{ module = "{DATABIND}", version.ref = "jackson" }}\n»',
            Add(DATABIND),
        ),
        ("«→    implementation(libs.files)\n»", f'[libraries]\nfiles = "{IO}:1"\n', ADD_IO),
        (
            f"{USES_CORE}«{USES_IO}→»",
            VERSIONS.format('«commons-io = "2.1"\n→»') + f"«{IO_ENTRY}→»{CORE_ENTRY}",
            Remove(IO),
        ),
        (f"«{USES_CORE}→»    testImplementation(libs.jackson.core)\n", VERSIONS.format("") + CORE_ENTRY, Remove(CORE)),
    ],
)
def test_a_version_catalog(folder, script, catalog, change):
    folder.expect({"build.gradle.kts": block(script), CATALOG: catalog}, change)


@pytest.mark.parametrize(
    "line",
    [
        f"implementation '{IO}:1', '{GSON}:2'",
        f"if (big)\n  implementation '{IO}:1'\nimplementation '{GSON}:2'",
        "implementation libs.bundles.all",
    ],
)
def test_only_a_plain_line_is_removed(folder, line):
    catalog = f'[libraries]\nio = "{IO}:1"\ngson = "{GSON}:2"\n[bundles]\nall = ["io", "gson"]\n'
    folder.fill({"build.gradle": block(f"{line}\n"), CATALOG: catalog})
    with pytest.raises(CannotEdit, match="plain line"):
        folder.apply(Remove(IO))
