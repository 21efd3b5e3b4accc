"""An undeclared import is an error only where nothing that was not read could supply it."""

import json

import pytest
from cases import write_project
from in_process import call, checked

GUAVA, POI = "com.google.common.base.Strings", "org.apache.poi.ss.usermodel.Sheet"
MAIN = "src/main/java/shop/App.java"
MODULES = "<modules><module>core</module><module>app</module></modules>"
UNKNOWN = "net.acme:ledger:1"


def pom(*coordinates, more="", name="app"):
    tags = ("groupId", "artifactId", "version", "scope")
    entries = (
        "".join(f"<{t}>{part}</{t}>" for t, part in zip(tags, one.split(":"), strict=False)) for one in coordinates
    )
    listed = "\n".join(f"<dependency>{entry}</dependency>" for entry in entries)
    own = f"<groupId>shop</groupId><artifactId>{name}</artifactId>"
    return f"<project>{own}{more}<dependencies>\n{listed}</dependencies></project>"


def code(*imports, package="shop"):
    return f"package {package};\n" + "".join(f"import {name};\n" for name in imports) + "class App {}"


def found(tmp_path, files, *codes):
    report = json.loads(call("check", "--format", "json", write_project(tmp_path, files)).stdout)
    return [one for project in report["projects"] for one in project["findings"] if one["code"] in codes]


def severities(tmp_path, files):
    return [one["severity"] for one in found(tmp_path, files, "DG101", "DG102", "DG103")]


@pytest.mark.parametrize(
    ("declared", "imported", "severity"),
    [
        (["com.google.code.gson:gson:2.11.0"], GUAVA, "error"),
        ([UNKNOWN], GUAVA, "warning"),
        ([f"{UNKNOWN}:test"], GUAVA, "error"),
        ([UNKNOWN], POI, "error"),
        ([UNKNOWN], "jakarta.validation.Valid", "error"),
        (["net.acme:ledger-jpa:1"], "jakarta.validation.Valid", "warning"),
        ([UNKNOWN, "com.google.inject:guice:7.0.0"], GUAVA, "error"),
        (["net.acme:guava-fork:1", "com.google.inject:guice:7.0.0"], GUAVA, "warning"),
        (["org.springframework.boot:spring-boot-starter-web:3.1.0"], "jakarta.validation.Valid", "error"),
        (["org.springframework.boot:spring-boot-starter-web:2.1.0"], "javax.validation.Valid", "warning"),
        (["org.ehcache:ehcache:3.0.0"], GUAVA, "error"),
        (["org.ehcache:ehcache:2.9.0"], GUAVA, "warning"),
        (["commons-cli:commons-cli:1.9.0"], "net.widgets.Widget", "error"),
        (["commons-cli:commons-cli:1.9.0"], "com.example.model.Widget", "warning"),
        (["com.google.guava:guava:32.1.3-jre"], "javax.annotation.Nonnull", "error"),
        (["com.google.guava:guava:33.5.0-jre"], "javax.annotation.Nonnull", "warning"),
        (["com.google.guava:guava:16.0.1"], "javax.annotation.Nonnull", "warning"),
        ([f"{UNKNOWN}:provided", "com.google.inject:guice:7.0.0"], GUAVA, "warning"),
        (["com.google.inject:guice:7.0.0:runtime"], GUAVA, "error"),
        ([f"{UNKNOWN}:runtime"], GUAVA, "error"),
        (["com.google.inject:guice:7.0.0:runtime", UNKNOWN], GUAVA, "warning"),
        (["org.json:json:20180813"], GUAVA, "error"),
        (["org.flywaydb:flyway-mysql:10.0.0"], GUAVA, "error"),
        (["org.flywaydb:flyway-mysql:10.0.0"], "com.google.gson.Gson", "warning"),
        (["com.alibaba:easyexcel:3.3.4"], POI, "warning"),
        (["org.openjfx:javafx-controls:21"], "javafx.fxml.FXMLLoader", "error"),
        (["org.apache.logging.log4j:log4j-1.2-api:2.24.1:test"], "org.apache.logging.log4j.Level", "warning"),
        ([], "com.apple.eawt.Application", "warning"),
        (["org.postgresql:postgresql:42.7.4:runtime"], "org.postgresql.util.PGobject", "error"),
        (["net.acme:ledger:1:runtime"], "net.acme.ledger.Entry", "warning"),
    ],
)
def test_what_the_declared_artifacts_may_supply(tmp_path, declared, imported, severity):
    assert severities(tmp_path, {"pom.xml": pom(*declared), MAIN: code(imported)}) == [severity]


WEB = "org.springframework.boot:spring-boot-starter-web:3.3.0"
OAUTH = "org.springframework.boot:spring-boot-starter-oauth2-client:3.3.0"
BUCKETS = "software.amazon.awssdk.services.s3.S3Client"
DEVTOOLS = "org.springframework.boot:spring-boot-devtools:3.3.0:runtime"
REPOSITORY = "org.springframework.data.jpa.repository.JpaRepository"
DOCS = "org.springdoc:springdoc-openapi-starter-webmvc-ui:2.6.0"


@pytest.mark.parametrize(
    ("declared", "imported", "verdicts"),
    [
        ([WEB], "com.twilio.Twilio", ["error"]),
        ([WEB], "net.widgets.Widget", ["error"]),
        ([WEB], "io.swagger.v3.oas.annotations.Operation", ["error"]),
        ([WEB], "org.apache.juli.logging.Log", ["note"]),
        ([WEB], "org.springframework.javapoet.ClassName", ["note"]),
        ([WEB, UNKNOWN], "com.twilio.Twilio", ["error"]),
        ([WEB, UNKNOWN], "net.widgets.Widget", ["note"]),
        ([WEB, OAUTH, DOCS], "jakarta.persistence.Entity", ["error"]),
        ([WEB, OAUTH, DOCS], "io.jsonwebtoken.Jwts", ["error"]),
        ([WEB, OAUTH], "org.springframework.security.core.Authentication", ["note"]),
        ([WEB, OAUTH], "org.springframework.boot.actuate.health.Health", ["error"]),
        (["com.zaxxer:HikariCP:6.2.1"], GUAVA, ["error"]),
        ([WEB, DOCS], "jakarta.validation.Valid", ["note"]),
        ([WEB, "net.acme:ledger-starter:1"], POI, ["note"]),
        ([WEB, "net.acme:ledger-starter:1"], "lombok.Data", ["error"]),
        ([WEB, "net.acme:ledger-starter:1:test"], POI, ["error"]),
        ([WEB, "org.springframework.cloud:spring-cloud-starter-vault-config:4.1.0"], POI, ["error"]),
        ([WEB, "net.acme:ledger-spring-adapter:1"], "org.springframework.security.core.Authentication", ["note"]),
        (["org.apache.poi:poi-ooxml:5.3.0"], "org.openxmlformats.schemas.Table", ["note"]),
        (["io.jsonwebtoken:jjwt:0.9.1"], "io.jsonwebtoken.impl.TextCodec", []),
        (["net.acme:ledger-jwt:1"], "com.auth0.jwt.JWT", ["note"]),
        (["software.amazon.awssdk:sts:2.28.16"], BUCKETS, ["error"]),
        (["software.amazon.awssdk:s3-transfer-manager:2.28.16"], BUCKETS, ["note"]),
        (["org.openjfx:javafx-media:21"], "javafx.fxml.FXMLLoader", ["error"]),
        (["io.dropwizard.metrics:metrics-healthchecks:4.2.0"], GUAVA, ["error"]),
        ([WEB, "io.springfox:springfox-boot-starter:3.0.0"], "jakarta.persistence.Entity", ["error"]),
        ([UNKNOWN], "org.thymeleaf.TemplateEngine", ["error"]),
        (["net.acme:thymeleaf-charts:1"], "org.thymeleaf.TemplateEngine", ["warning"]),
        ([WEB, "org.springframework.ai:spring-ai-starter-mcp-client:1.0.0"], REPOSITORY, ["error"]),
        ([WEB, "org.springframework.modulith:spring-modulith-starter-jpa:1.2.0"], REPOSITORY, ["note"]),
        ([WEB, "net.acme:ledger-spring-boot-starter:1"], REPOSITORY, ["note"]),
        ([WEB, "net.acme:ledger-spring:1"], REPOSITORY, ["error"]),
        ([WEB, "net.acme:ledger-spring:1"], "org.springframework.jdbc.core.JdbcTemplate", ["note"]),
        ([WEB, "org.springframework.boot:spring-boot-starter-activemq:3.3.0"], "jakarta.validation.Valid", ["error"]),
        (["net.acme:ledger-boot-core:1"], REPOSITORY, ["note"]),
        ([DEVTOOLS], "org.springframework.boot.SpringApplication", ["error"]),
        ([DEVTOOLS, "net.acme:ledger-spring-boot-starter:1"], "org.springframework.boot.SpringApplication", ["note"]),
        ([UNKNOWN], "com.baomidou.mybatisplus.annotation.TableName", ["error"]),
        (["com.alibaba:fastjson:2.0.53"], "com.alibaba.fastjson.JSON", []),
    ],
)
def test_an_import_beyond_all_that_the_artifacts_may_bring(tmp_path, declared, imported, verdicts):
    findings = found(tmp_path, {"pom.xml": pom(*declared), MAIN: code(imported)}, "DG101", "DG102", "DG402")
    assert [one["severity"] for one in findings] == verdicts


def test_a_folder_that_is_added_for_the_tests_is_not_shipped(tmp_path):
    sources = "<sources><source>src/it/java</source></sources>"
    execution = f"<goals><goal>add-test-source</goal></goals><configuration>{sources}</configuration>"
    plugin = f"<artifactId>build-helper</artifactId><executions><execution>{execution}</execution></executions>"
    more = f"<build><plugins><plugin>{plugin}</plugin></plugins></build>"
    files = {
        "pom.xml": pom("junit:junit:4.13.2:test", more=more),
        MAIN: code(),
        "src/it/java/A.java": code("org.junit.Test"),
    }
    assert severities(tmp_path, files) == []


def test_a_folder_of_jars_for_the_compiler_may_have_the_class(tmp_path):
    more = f"<build><plugins><plugin>{EXCLUDES.replace('exclude', 'extdirs')}</plugin></plugins></build>"
    assert severities(tmp_path, {"pom.xml": pom(more=more), MAIN: code(GUAVA)}) == []


def test_made_up_coordinates_are_not_advised(tmp_path):
    (finding,) = found(tmp_path, {"pom.xml": pom(WEB), MAIN: code("net.widgets.ui.Widget")}, "DG101")
    assert finding["hint"] == "add the artifact that has net.widgets.ui to pom.xml"


@pytest.mark.parametrize(
    ("plugin", "imported"),
    [
        ("io.freefair.lombok", "lombok.Data"),
        ("org.openjfx.javafxplugin", "javafx.scene.control.Button"),
        ("org.jetbrains.kotlin.jvm", "org.jetbrains.annotations.Nullable"),
    ],
)
def test_a_plugin_declares_what_it_adds(tmp_path, plugin, imported):
    files = {"build.gradle": f"plugins {{ id '{plugin}' }}", MAIN: code(imported)}
    assert found(tmp_path, files, "DG101", "DG102", "DG402") == []


EXCLUDES = "<artifactId>maven-compiler-plugin</artifactId><configuration><exclude>old/**</exclude></configuration>"


@pytest.mark.parametrize(
    ("file", "more", "severity"),
    [
        (MAIN, "", "error"),
        ("App.java", "", "error"),
        ("src/jmh/java/shop/App.java", "", "warning"),
        ("src/main/scripts/App.groovy", "", "warning"),
        (MAIN, f"<build><plugins><plugin>{EXCLUDES}</plugin></plugins></build>", "error"),
        ("src/main/java/old/App.java", f"<build><plugins><plugin>{EXCLUDES}</plugin></plugins></build>", "warning"),
        (
            MAIN,
            f"<build><plugins><plugin>{EXCLUDES.replace('exclude', 'include')}</plugin></plugins></build>",
            "warning",
        ),
        (MAIN, "<packaging>pom</packaging>", "warning"),
        (MAIN, "<packaging>eclipse-plugin</packaging>", "warning"),
    ],
)
def test_what_maven_surely_compiles(tmp_path, file, more, severity):
    assert severities(tmp_path, {"pom.xml": pom(more=more), file: code(GUAVA)}) == [severity]


@pytest.mark.parametrize(
    ("script", "imported", "severity"),
    [
        ("plugins { id 'java'; id 'com.diffplug.spotless' }", GUAVA, "error"),
        ("plugins { id 'net.acme.conventions' }", GUAVA, "warning"),
        ("publishing { developer { id 'ada' } }", GUAVA, "error"),
        ("plugins { id 'org.jetbrains.kotlin.jvm' }", GUAVA, "error"),
        ("plugins { id 'io.freefair.lombok' }", GUAVA, "error"),
        ("plugins { id 'org.openjfx.javafxplugin'; id 'org.beryx.jlink' }", GUAVA, "error"),
        ("dependencies { implementation gradleApi() }", "org.gradle.api.Project", "warning"),
        ("dependencies { implementation platform('net.acme:bom:1') }", GUAVA, "error"),
        ("dependencies { compile 'commons-io:commons-io:2.4', computed.guava }", GUAVA, ""),
        ("dependencies { compile project(':core'), 'com.google.guava:guava:14.0' }", GUAVA, ""),
        ("configurations.implementation.dependencies.add(create('com.google.guava:guava:14.0'))", GUAVA, "warning"),
        ("dependencies { /* implementation 'com.google.guava:guava:14.0' */ }", GUAVA, "error"),
        ("dependencies { compile('com.google.inject:guice:7.0.0') { exclude module: 'guava' } }", GUAVA, "warning"),
        ("dependencies { addTheUsualLibraries() }", GUAVA, "warning"),
        ("dependencies { bundled 'org.apache.poi:poi:5.3.0' }", POI, "warning"),
        ("dependencies { modImplementation 'org.apache.poi:poi:5.3.0' }", POI, "warning"),
        ("dependencies { testImplementation 'org.apache.poi:poi:5.3.0' }", POI, "error"),
        ("sourceSets { main { java { exclude 'old/**' } } }", GUAVA, "warning"),
    ],
)
def test_what_a_gradle_script_may_declare_unseen(tmp_path, script, imported, severity):
    assert severities(tmp_path, {"build.gradle": script, MAIN: code(imported)}) == severity.split()


@pytest.mark.parametrize(
    ("version", "severity"), [("2.7.18", "error"), ("1.5.6.RELEASE", "warning"), ("$x", "warning")]
)
def test_the_release_of_spring_boot_decides_what_a_starter_has(tmp_path, version, severity):
    script = f"""
        buildscript {{ dependencies {{ classpath "org.springframework.boot:spring-boot-gradle-plugin:{version}" }} }}
        apply plugin: 'org.springframework.boot'
        dependencies {{ compile 'org.springframework.boot:spring-boot-starter-web' }}"""
    assert severities(tmp_path, {"build.gradle": script, MAIN: code("javax.validation.Valid")}) == [severity]


def two_modules(core, app, imported):
    return {
        "pom.xml": pom(name="all", more=MODULES),
        "core/pom.xml": pom(*core, name="core"),
        "core/src/main/java/shop/core/App.java": code(package="shop.core"),
        "app/pom.xml": pom(*app),
        f"app/{MAIN}": code(imported),
    }


@pytest.mark.parametrize(("imported", "severity"), [("shop.core.App", "error"), ("shop.core.Other", "warning")])
def test_another_module_must_have_the_class_itself(tmp_path, imported, severity):
    assert severities(tmp_path, two_modules([], [UNKNOWN], imported)) == [severity]


@pytest.mark.parametrize(
    ("core", "advice"),
    [("com.google.guava:guava:27.0-jre", "guava:27.0-jre"), ("com.google.inject:guice:7.0.0", "already gets")],
)
def test_a_hint_keeps_the_version_that_the_build_has(tmp_path, core, advice):
    (finding,) = found(tmp_path, two_modules([core], ["shop:core:1"], GUAVA), "DG102")
    assert advice in finding["hint"]


LIBRARY = "com.google.guava:guava:33.0.0-jre"


def verdicts_of(tmp_path, files):
    return [f"{one['code']} {one['severity']}" for one in found(tmp_path, files, "DG101", "DG102")]


@pytest.mark.parametrize(
    ("core", "verdict"),
    [
        (LIBRARY, "DG102 warning"),
        ("com.google.inject:guice:7.0.0", "DG102 error"),
        (f"{LIBRARY}:runtime", "DG101 error"),
        (f"{LIBRARY}:provided", "DG101 error"),
    ],
)
def test_what_another_maven_module_declares(tmp_path, core, verdict):
    assert verdicts_of(tmp_path, two_modules([core], ["shop:core:1"], GUAVA)) == [verdict]


def test_what_another_module_declares_as_optional_is_absent(tmp_path):
    core = pom(LIBRARY, name="core").replace("</dependency>", "<optional>true</optional></dependency>")
    assert verdicts_of(tmp_path, two_modules([], ["shop:core:1"], GUAVA) | {"core/pom.xml": core}) == ["DG101 error"]


@pytest.mark.parametrize(
    ("root", "core", "app", "verdicts"),
    [
        ("", f"api '{LIBRARY}'", "", []),
        ("", f"implementation '{LIBRARY}'", "", ["DG101 error"]),
        ("", f"implementation '{UNKNOWN}'", "", ["DG101 error"]),
        ("", f"api '{UNKNOWN}'", "", ["DG101 warning"]),
        ("", f"implementation '{LIBRARY}'", "api project(path: ':core', configuration: 'shadow')", ["DG101 warning"]),
        ("", "", f"runtimeOnly '{LIBRARY}'", ["DG101 error"]),
        ("", "", f"runtimeOnly '{LIBRARY}'; compileOnly '{LIBRARY}'", []),
        ("", "", f"runtimeOnly '{LIBRARY}'; api '{UNKNOWN}'", []),
        ("", f"api '{LIBRARY}'", f"runtimeOnly '{LIBRARY}'", []),
        (f"subprojects {{ project.dependencies {{ api '{LIBRARY}' }} }}", "", "", []),
        (f"subprojects {{ it.dependencies {{ api '{LIBRARY}' }} }}", "", "", ["DG101 warning"]),
    ],
)
def test_what_gradle_gives_the_compiler(tmp_path, root, core, app, verdicts):
    files = {
        "settings.gradle": "include 'core', 'app'",
        "build.gradle": root,
        "core/build.gradle": f"dependencies {{ {core} }}",
        "core/src/main/java/shop/core/App.java": code(package="shop.core"),
        "app/build.gradle": f"dependencies {{ implementation project(':core'); {app} }}",
        f"app/{MAIN}": code(GUAVA),
    }
    assert verdicts_of(tmp_path, files) == verdicts


BLOCK = f"dependencies {{ implementation '{LIBRARY}' }}"
FOR_ALL = f"subprojects {{ {BLOCK} }}"


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"build.gradle": BLOCK}, "error"),
        ({"build.gradle": f"project(':other') {{ {BLOCK} }}"}, "error"),
        ({"build.gradle": f"if (ready) {{ rootProject.{FOR_ALL} }}"}, ""),
        ({"build.gradle": "apply from: 'gradle/all.gradle'", "gradle/all.gradle": FOR_ALL}, ""),
        ({"build.gradle": "apply from: 'gradle/all.gradle'", "gradle/all.gradle": BLOCK}, "error"),
        ({"build.gradle": "plugins { id 'shop.all' }", "buildSrc/src/main/groovy/shop.all.gradle": FOR_ALL}, ""),
        ({"build.gradle": f"def usual = {{\n{BLOCK} }}\nconfigure(subprojects, usual)"}, "warning"),
        ({"build.gradle": "subprojects.each { it.dependencies.add('api', libs.guava) }"}, "warning"),
        ({"app/build.gradle": "dependencies usual"}, "warning"),
        ({"app/build.gradle": "sourceSets.main.compileClasspath += files(sdk)"}, "warning"),
        ({"app/build.gradle": "sourceSets { jmh { compileClasspath += main.output } }"}, "error"),
        ({"app/build.gradle": "configurations { compileOnly.extendsFrom runtimeOnly }"}, "warning"),
        ({"app/build.gradle": "configurations { compileOnly { extendsFrom annotationProcessor } }"}, "error"),
        ({"buildSrc/src/main/kotlin/Usual.kt": f'fun Project.usual() = add("{LIBRARY}")'}, "warning"),
        ({"settings.gradle": f"include 'app'\ngradle.beforeProject {{ {BLOCK} }}"}, "warning"),
    ],
)
def test_what_configures_a_subproject(tmp_path, files, severity):
    usual = {"settings.gradle": "include 'app'", "build.gradle": "", "app/build.gradle": "", f"app/{MAIN}": code(GUAVA)}
    assert severities(tmp_path, usual | files) == severity.split()


@pytest.mark.parametrize(
    "settings",
    [
        "project(':core').name = 'shop-core'",
        "project(':shop-core').projectDir = new File(rootDir, 'core')",
        'project(":shop-core").projectDir = file("$rootDir/core")',
        'rootProject.children.each { it.name = "shop-${it.name}" }',
        "rootProject.name = 'shop'\nrootProject.children.each { one -> one.name = rootProject.name + '-' + one.name }",
    ],
)
def test_a_subproject_goes_by_the_name_that_the_settings_give(tmp_path, settings):
    files = {
        "settings.gradle": f"include 'app', 'core'\n{settings}",
        "build.gradle": f"project(':shop-core') {{ {BLOCK} }}",
        "core/build.gradle": "",
        "core/src/main/java/shop/core/App.java": code(GUAVA, package="shop.core"),
        "app/build.gradle": "dependencies { implementation project(':shop-core') }",
        f"app/{MAIN}": code("shop.core.App"),
    }
    assert found(tmp_path, files, "DG101", "DG102", "DG201", "DG402") == []


def test_scripts_with_other_names_may_declare_anything(tmp_path):
    settings = "include 'app'\nproject(':app').buildFileName = 'app.gradle'"
    files = {"settings.gradle": settings, "build.gradle": "", "app/app.gradle": BLOCK, f"app/{MAIN}": code(GUAVA)}
    assert {one["severity"] for one in found(tmp_path, files, "DG101", "DG402")} == {"note"}


def test_a_module_of_tests_may_declare_a_binding_for_their_libraries(tmp_path):
    files = {"pom.xml": pom("org.slf4j:slf4j-jdk14:2.0.16", f"{UNKNOWN}:test"), "src/test/java/shop/App.java": code()}
    assert found(tmp_path, files, "DG201") == []


DRIVER = "com.h2database:h2:2.2.224"
TEXT = "org.apache.commons:commons-lang3:3.18.0"


@pytest.mark.parametrize(
    ("manifest", "verdict"),
    [
        (pom(TEXT), "DG201"),
        (pom(DRIVER), "DG201"),
        (pom(DRIVER, UNKNOWN), "DG202 DG202"),
        (pom(f"{TEXT}:runtime"), "DG202"),
        (pom(TEXT, name="shop-starter"), "DG202"),
        (pom(TEXT).replace("<dependency>", "<!-- for CVE-2025-0001 -->\n<dependency>"), "DG202"),
    ],
)
def test_an_artifact_that_is_not_there_to_be_imported(tmp_path, manifest, verdict):
    assert [
        one["code"] for one in found(tmp_path, {"pom.xml": manifest, MAIN: code()}, "DG201", "DG202")
    ] == verdict.split()


@pytest.mark.parametrize(
    ("files", "phantoms"),
    [
        ({}, ["shop:core"]),
        ({"core/pom.xml": pom("${group}:ledger:1", name="core")}, []),
        ({"core/src/main/kotlin/Tools.kt": "package shop\nfun tool() = 1"}, []),
        ({"app/pom.xml": pom("shop:core:1", TEXT), f"app/{MAIN}": code("shop.core.App")}, [TEXT.rpartition(":")[0]]),
        (
            {
                "core/pom.xml": pom(f"{TEXT}:provided", name="core"),
                "app/pom.xml": pom("shop:core:1", TEXT),
                f"app/{MAIN}": code("shop.core.App"),
            },
            [],
        ),
        ({"app/pom.xml": pom("shop:core:1", DRIVER), f"app/{MAIN}": code("shop.core.App")}, []),
        ({"pom.xml": pom(name="all", more=f"<profiles><profile>{MODULES}</profile></profiles>")}, ["shop:core"]),
        ({"app/pom.xml": pom("com.itextpdf:html2pdf:5.0.5")}, ["com.itextpdf:html2pdf"]),
        ({"app/pom.xml": pom("com.itextpdf:html2pdf:5.0.5"), f"app/{MAIN}": code("com.itextpdf.kernel.Pdf")}, []),
    ],
)
def test_what_is_declared_for_the_sake_of_something_else(tmp_path, files, phantoms):
    findings = found(tmp_path, two_modules([], ["shop:core:1"], "java.util.List") | files, "DG201")
    assert [one["package"] for one in findings if one["locations"][0]["path"] == "app/pom.xml"] == phantoms


@pytest.mark.parametrize(
    ("annotation", "declared", "missing"),
    [
        ("slf4j.Slf4j", [], ["org.slf4j:slf4j-api"]),
        ("slf4j.*", [], ["org.slf4j:slf4j-api"]),
        ("slf4j.Slf4j", ["ch.qos.logback:logback-classic:1.3.14"], []),
        ("slf4j.Slf4j", [UNKNOWN], []),
        ("apachecommons.CommonsLog", [], ["commons-logging:commons-logging"]),
        ("apachecommons.CommonsLog", ["org.springframework:spring-core:6.1.0"], []),
    ],
)
def test_the_logger_that_lombok_writes(tmp_path, annotation, declared, missing):
    files = {"pom.xml": pom("org.projectlombok:lombok:1.18.34", *declared), MAIN: code(f"lombok.extern.{annotation}")}
    assert [one["package"] for one in found(tmp_path, files, "DG101", "DG102")] == missing


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("dependencies { implementation project(':core') }", "DG201"),
        ("plugins { id 'com.gradleup.shadow' }\ndependencies { implementation project(':core') }", "DG202"),
        (f"dependencies {{ api '{TEXT}' }}", "DG202"),
    ],
)
def test_what_a_subproject_passes_on_is_not_unused(tmp_path, script, verdict):
    files = {
        "settings.gradle": "include 'core', 'app'",
        "core/build.gradle": "",
        "core/src/main/java/kit/App.java": code(package="kit"),
        "app/build.gradle": script,
        f"app/{MAIN}": code(),
    }
    assert [one["code"] for one in found(tmp_path, files, "DG201", "DG202")] == [verdict]


def test_a_lone_module_has_nobody_to_pass_an_unused_artifact_to(tmp_path):
    files = {"build.gradle": f"dependencies {{ api '{TEXT}' }}", MAIN: code()}
    assert [one["code"] for one in found(tmp_path, files, "DG201", "DG202")] == ["DG201"]


def test_a_module_with_no_source_only_gathers(tmp_path):
    assert [one["code"] for one in found(tmp_path, {"pom.xml": pom(TEXT)}, "DG201", "DG202")] == ["DG202"]


def test_the_root_project_s_catalog_is_read(tmp_path):
    files = {
        "build.gradle": "dependencies { implementation(rootProject.libs.cli) }",
        "gradle/libs.versions.toml": '[libraries]\ncli = "commons-cli:commons-cli:1.9.0"',
        MAIN: code("org.apache.commons.cli.Options", GUAVA),
    }
    assert severities(tmp_path, files) == ["error"]


@pytest.mark.parametrize(
    ("script", "severity"),
    [
        ("", "error"),
        ("dependencies { implementation 'io.github.ada:shop-core:1' }", "warning"),
        ("sourceSets.main.java.srcDirs += project(':core').file('src/main/java')", "warning"),
    ],
)
def test_a_subproject_s_class_may_come_by_another_way(tmp_path, script, severity):
    files = {
        "settings.gradle": "include 'core', 'app'",
        "core/build.gradle": "",
        "core/src/main/java/kit/App.java": code(package="kit"),
        "app/build.gradle": script,
        f"app/{MAIN}": code("kit.App"),
    }
    assert severities(tmp_path, files) == [severity]


def test_a_class_is_named_by_the_artifact_with_the_closest_package(tmp_path):
    imports = ("com.amazonaws.services.lambda.runtime.events.SQSEvent", "org.apache.tika.parser.html.HtmlParser")
    named = [one["package"] for one in found(tmp_path, {"pom.xml": pom(), MAIN: code(*imports)}, "DG101")]
    assert named == ["com.amazonaws:aws-lambda-java-events", "org.apache.tika:tika-parsers-standard-package"]


@pytest.mark.parametrize(
    ("starter", "annotation", "folder", "expected"),
    [
        ("web", "Controller", "templates", ["org.thymeleaf:thymeleaf"]),
        ("web thymeleaf", "Controller", "templates", []),
        ("web", "RestController", "templates", []),
        ("web", "Controller", "static", []),
    ],
)
def test_a_controllers_templates_need_their_engine(starter, annotation, folder, expected, tmp_path):
    starters = (f"org.springframework.boot:spring-boot-starter-{name}:3.3.5" for name in starter.split())
    app = (
        f"package shop;\n@SpringBootApplication @{annotation} class App {{ public static void main(String[] a) {{}} }}"
    )
    files = {"pom.xml": pom(*starters), MAIN: app, f"src/main/resources/{folder}/a/form.html": '<p th:text="${a}"/>'}
    assert [one["package"] for one in found(tmp_path, files, "DG101")] == expected


DIALECT = "org.thymeleaf.extras:thymeleaf-extras-springsecurity"
LAYOUT = "nz.net.ultraq.thymeleaf:thymeleaf-layout-dialect"


def secured_pages(boot, page, *more):
    starters = (f"org.springframework.boot:spring-boot-starter-{name}:{boot}" for name in ("thymeleaf", "security"))
    app = """package shop;
        import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
        @SpringBootApplication @EnableWebSecurity class App { public static void main(String[] a) {} }"""
    return {"pom.xml": pom(*starters, *more), MAIN: app, "src/main/resources/templates/home.html": page}


@pytest.mark.parametrize(
    ("boot", "page", "expected"),
    [
        ("3.3.5", '<a sec:authorize="isAuthenticated()"/>', [f"{DIALECT}6"]),
        ("2.7.18", '<a sec:authentication="name"/>', [f"{DIALECT}5"]),
        ("3.3.5", '<a data-sec-authorize-url="/admin"/>', [f"{DIALECT}6"]),
        ("3.3.5", '<html layout:decorate="~{base}"/>', [LAYOUT]),
        ("1.5.22", '<html layout:decorate="~{base}"/>', []),
        ("3.3.5", '<!-- <a sec:authorize="isAuthenticated()"/> -->', []),
        ("3.3.5", '<html xmlns:sec="http://www.thymeleaf.org/extras/spring-security"/>', []),
    ],
)
def test_a_page_needs_the_dialect_of_its_attributes_for_its_spring_boot(boot, page, expected, tmp_path):
    assert [one["package"] for one in found(tmp_path, secured_pages(boot, page), "DG101")] == expected


def test_such_a_page_shows_that_the_declared_dialect_is_in_use(tmp_path):
    files = secured_pages("3.3.5", '<a sec:authorize="isAuthenticated()"/>', f"{DIALECT}6:3.1.2.RELEASE")
    assert f"{DIALECT}6" not in [one["package"] for one in checked(write_project(tmp_path, files))["findings"]]


def test_one_dialect_does_not_stand_in_for_another(tmp_path):
    files = secured_pages("3.3.5", '<html layout:decorate="~{base}"><a sec:authorize="a"/>', f"{LAYOUT}:3.3.0")
    assert [one["package"] for one in found(tmp_path, files, "DG101")] == [f"{DIALECT}6"]
