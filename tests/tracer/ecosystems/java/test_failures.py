"""What the words of a failed build or run come to."""

from types import SimpleNamespace

import pytest
from cases import write_project

from depgap.static.java.analysis import read_module
from depgap.static.java.built import JavaBuildFacts
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.model.project import Project, Settings
from depgap.static.walk import walk
from depgap.tracer.ecosystems.java import build_errors, class_log
from depgap.tracer.ecosystems.java.artifacts import Artifacts
from depgap.tracer.ecosystems.java.entry import from_classes
from depgap.tracer.ecosystems.java.graph import Graph
from depgap.tracer.ecosystems.java.symptoms import RunContext, examine
from depgap.tracer.rooms.step import StepResult

APP = "src/main/java/shop/App.java"
FRAME = "\n\tat shop.App.main(App.java:2)"
UNCAUGHT = 'Exception in thread "main" '


@pytest.fixture
def analysis(tmp_path):
    tree = walk(write_project(tmp_path, {"pom.xml": "<project/>", APP: "package shop;\nimport okhttp3.Call;\n"}))
    return read_module(Project(tree, ".", "java", ("pom.xml",), tree.files, Settings()))


@pytest.mark.parametrize(("packaging", "is_library"), [("jar", True), ("war", False)])
def test_a_war_whose_classes_are_only_loaded_is_no_library(tmp_path, packaging, is_library):
    files = {"pom.xml": f"<project><packaging>{packaging}</packaging></project>", "out/shop/Cart.class": ""}
    tree = walk(write_project(tmp_path, files))
    project = Project(tree, ".", "java", ("pom.xml",), tree.files, Settings())
    job = SimpleNamespace(command=(), project=project, copy=tmp_path)
    build = SimpleNamespace(on_host=tmp_path.joinpath, settings=tmp_path, job=job)
    [entry] = from_classes(build, MultiModuleBuild(project), SimpleNamespace(outputs=["out"]))
    assert (entry.shallow, entry.library) == (True, is_library)


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        (f"[ERROR] /project/{APP}:[2,15] package okhttp3 does not exist", "missing-dependency"),
        (f"/project/{APP}:2: error: package okhttp3 does not exist", "missing-dependency"),
        (f"[ERROR] /project/{APP}:[9,1] class file for jakarta.servlet.Filter not found", "missing-dependency"),
        (f"[ERROR] /project/{APP}:[9,1] unreported exception java.net.UnknownHostException", "build-failed"),
        ("[ERROR] Could not transfer artifact a:b:pom:1 from/to central: status code: 503", "incomplete"),
        ("[ERROR] Could not transfer artifact a:b:pom:1 from/to private: status code: 401", "incomplete"),
        ("   > Could not GET 'https://registry.invalid/a/b/1/b-1.pom'.", "incomplete"),
        ("[ERROR] Could not find artifact a:b:jar:1 in central", "install-failed"),
        ("   > Could not find a:b:1.", "install-failed"),
        ("[ERROR] Failed to execute goal a:b:1:c (d) on project e: no main class", "build-failed"),
        ("[ERROR] Failed to execute goal a:b:1:c (d) on project e: release version 99 not supported", "incomplete"),
        ("[ERROR] Internal error: java.lang.IllegalStateException", "incomplete"),
    ],
)
def test_failed_builds(analysis, line, outcome):
    assert build_errors.explain(StepResult("exited", 1, "", 0), [line], analysis, Graph()).outcome == outcome


@pytest.mark.parametrize(("unread", "outcome"), [("a:b", "incomplete"), ("a:other", "install-failed")])
def test_a_range_is_not_blamed_when_its_list_of_versions_was_out_of_reach(analysis, unread, outcome):
    log = [
        f"[WARNING] Could not transfer metadata {unread}/maven-metadata.xml from/to central: status code: 503",
        "[ERROR] \tCaused by: No versions available for a:b:jar:[1,) within specified range",
    ]
    assert build_errors.explain(StepResult("exited", 1, "", 0), log, analysis, Graph()).outcome == outcome


@pytest.mark.parametrize(("scope", "outcome"), [("runtime", "missing-dependency"), ("compile", "build-failed")])
def test_an_artifact_is_lacking_only_if_the_compiler_does_not_see_it(analysis, scope, outcome):
    graph = Graph()
    graph.add("com.squareup.okhttp3:okhttp", "4", scope)
    log = [f"[ERROR] /project/{APP}:[2,15] cannot find symbol"]
    assert build_errors.explain(StepResult("exited", 1, "", 0), log, analysis, graph).outcome == outcome


def test_an_absent_bom_is_blamed_and_not_what_it_would_have_managed(analysis):
    log = [
        "[ERROR] Non-resolvable import POM: Could not find artifact a:bom:pom:9 in central @ line 23, column 25",
        "[ERROR] 'dependencies.dependency.version' for a:b:jar is missing. @ line 34, column 21",
    ]
    findings = build_errors.explain(StepResult("exited", 1, "", 0), log, analysis, Graph()).findings
    assert [(finding.package, str(finding.locations[0])) for finding in findings] == [("a:bom", "pom.xml:23")]


def symptoms_of(output, analysis, failed=True):
    built = JavaBuildFacts({}, {"com.h2database:h2": {"org.h2", "org.h2.Driver"}}, 17)
    return examine(
        output.splitlines(), failed, False, RunContext(analysis, Artifacts(Graph(), {}, {}, built), set(built.classes))
    )


@pytest.mark.parametrize(
    ("output", "lacking"),
    [
        (f"{UNCAUGHT}java.lang.NoClassDefFoundError: org/slf4j/LoggerFactory{FRAME}", "org.slf4j:slf4j-api"),
        (
            "Caused by: java.lang.IllegalStateException: Cannot load driver class: org.sqlite.JDBC",
            "org.xerial:sqlite-jdbc",
        ),
        ("java.sql.SQLException: No suitable driver found for jdbc:postgresql://db/a", "org.postgresql:postgresql"),
        ("Caused by: jakarta.validation.NoProviderFoundException: none", "org.hibernate.validator:hibernate-validator"),
        (f"{UNCAUGHT}java.lang.ClassNotFoundException: com.acme.ledger.Entry", "com.acme:ledger"),
        (f"{UNCAUGHT}java.lang.ClassNotFoundException: shop.Plugin", None),
        (f"{UNCAUGHT}java.lang.ClassNotFoundException: org.h2.Removed", None),
        (f"{UNCAUGHT}java.lang.NoClassDefFoundError: Could not initialize class org.slf4j.MDC", None),
        ("java.sql.SQLException: No suitable driver found for jdbc:h2:misspelt", None),
    ],
)
def test_absent_classes_and_providers(analysis, output, lacking):
    assert [absent.package for absent in symptoms_of(output, analysis).missing_packages] == (
        [lacking] if lacking else []
    )


def test_an_optional_class_that_was_missed_on_the_way_is_no_lack(analysis):
    output = f"java.lang.ClassNotFoundException: org.sqlite.JDBC{FRAME}\nall orders saved"
    assert symptoms_of(output, analysis, failed=False).missing_packages == ()


def test_a_crash_is_its_root_cause_at_the_projects_own_frame(analysis):
    output = (
        f"{UNCAUGHT}java.lang.RuntimeException: outer\nCaused by: java.io.IOException: inner\n\tat a.B.c(App.java:7)"
    )
    symptoms = symptoms_of(output + FRAME, analysis)
    assert (symptoms.crash.headline, str(symptoms.crash.location)) == ("java.io.IOException: inner", f"{APP}:2")


def test_loads_go_to_the_jar_that_served_them():
    classes = {"a:first": {"a.A"}, "a:shadowed": {"a.A"}, "a:old": {"o.O"}, "a:nested": {"n.N"}, "a:copy": {"j.J"}}
    lines = [
        "a.A source: file:/r/first.jar",
        "[Loaded o.O$1 from file:/r/old.jar]",
        "n.N source: jar:nested:/project/app.jar/!BOOT-INF/lib/n.jar!/",
        "j.J source: jrt:/java.xml",
        "\0 source: ",
    ]
    files = {"/r/first.jar": "a:first", "/r/old.jar": "a:old"}
    assert class_log.loaded_artifacts(lines, classes, files) == {"a:first", "a:old", "a:nested"}
