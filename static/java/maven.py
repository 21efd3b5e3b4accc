"""Reads a pom.xml with the parents and BOMs that lie in the same tree."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from depgap.static import paths
from depgap.static.formats.xml_file import Element
from depgap.static.java.module import Module, claim, major_version, names_tests
from depgap.static.java.poms import Pom, Poms
from depgap.static.java.table import BOOT_GROUP
from depgap.static.java.variables import expand
from depgap.static.knowledge.tables import Names
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree
from depgap.static.model.records import Claim, Location, Scope

_PROPERTY = re.compile(r"\$\{([^${}]+)\}")
_PARENTS_WITHOUT_DEPENDENCIES = Names("java/builds", "parents-without-dependencies")
_DECLARING = Names("java/builds", "declaring-maven-plugins")
_JAVA_PROPERTIES = ("maven.compiler.release", "maven.compiler.target", "maven.compiler.source", "java.version")
_MAIN_PROPERTIES = ("start-class", "exec.mainClass", "mainClass", "main.class")


def read_pom(tree: Tree, manifest: str) -> Module:
    return _Model(Poms.of(tree), manifest).module()


class _Model:
    """A pom with what it inherits. Wherever there is a choice, the nearest definition wins."""

    def __init__(self, poms: Poms, manifest: str) -> None:
        self._poms = poms
        self._own = poms.load(manifest)
        self._lineage = poms.lineage(self._own)
        # A profile that is active by default counts as part of its pom.
        self._sections = [
            (pom, section)
            for pom in self._lineage
            for section in (*filter(_is_default, pom.xml.all("profiles/profile")), pom.xml)
        ]
        self._properties = {
            element.tag: element.text
            for _, section in reversed(self._sections)
            for element in section.all("properties/*")
        }

    def module(self) -> Module:
        claims = {(one.name, one.scope, one.group): one for one in self._claims()}.values()
        unread = [(one.location, f"{one.name} names an unknown property") for one in claims if "${" in one.name]
        outermost = self._lineage[-1]
        for parent in outermost.xml.all("parent"):
            if (name := self._name(parent)) not in _PARENTS_WITHOUT_DEPENDENCIES:
                unread.append((Location(outermost.path, parent.line), f"the parent {name} is not in this folder"))
        folders = [*self._all("build/sourceDirectory"), *self._settings("source", "build-helper", "kotlin")]
        folders += self._all("build/sources/source/directory")
        for_tests = set(self._test_sources())
        mains = (*map(self._look_up, _MAIN_PROPERTIES), *self._settings("mainClass", ""))
        plugins = tuple(self._all("build/plugins/plugin/artifactId"))
        packaging = self._expand(self._own.xml.value("packaging") or "")
        dependencies = self._elements("dependencies/dependency")
        return Module(
            "maven",
            self._own.path,
            self._expand(self._poms.name_of(self._own)),
            self._poms.reactor(self._own).path,
            tuple(one for one in claims if "${" not in one.name),
            tuple(unread),
            parents=tuple(pom.path for pom in self._lineage[1:]),
            plugins=plugins,
            source_folders=tuple(
                self._path(folder) for folder in folders if not names_tests(folder) and folder not in for_tests
            ),
            other_folders=tuple(map(self._path, (*folders, *self._other_folders()))),
            output=(*self._all("build/outputDirectory"), self._expand("${project.build.directory}/classes"))[0],
            packaging=packaging,
            main_class=next((name for main in mains if "$" not in (name := self._expand(main or "$"))), None),
            java=self._java(),
            jdk=self._jdk(),
            toolchains=self._toolchains,
            needs_test_jar=any(map(_is_test_jar, dependencies)),
            boot_version=self._boot_version(),
            gaps=tuple(f"{name} may add dependencies" for name in (packaging, *plugins) if name in _DECLARING),
            optional=tuple(self._name(one) for one in dependencies if one.value("optional") == "true"),
            local_jars=bool(self._settings("extdirs", "compiler")),
            uncompiled=tuple(self._uncompiled()),
        )

    def _uncompiled(self) -> Iterator[str]:
        if self._settings("include", "compiler"):
            yield "*"
        for pattern in self._settings("exclude", "compiler"):
            yield "*" if re.search(r"[$%,\\]", pattern) else "*" + re.sub(r"\*+/?", "*", pattern).strip("/")

    def _test_sources(self) -> Iterator[str]:
        for execution in self._elements("build/plugins/plugin/executions/execution"):
            if any(goal.text == "add-test-source" for goal in execution.all("goals/goal")):
                yield from (self._expand(one.text) for one in execution.all("configuration/sources/source"))

    def _other_folders(self) -> Iterator[str]:
        for path in ("testSourceDirectory", "resources/resource/directory", "testResources/testResource/directory"):
            yield from self._all(f"build/{path}")
        for tag in ("sourceDir", "compileSourceRoot", "directory"):
            yield from self._settings(tag, "build-helper", "kotlin", "scala", "compiler")

    def _claims(self) -> Iterator[Claim]:
        declared: dict[tuple[str, str, str], Claim] = {}
        for pom, section in self._sections:
            for element in section.all("dependencies/dependency"):
                found = self._claim(pom, element)
                declared.setdefault((found.name, element.value("type"), element.value("classifier")), found)
        yield from declared.values()
        for pom in self._lineage:
            for profile in pom.xml.all("profiles/profile"):
                for element in () if _is_default(profile) else profile.all("dependencies/dependency"):
                    found = self._claim(pom, element)
                    yield found if found.scope == "dev" else replace(found, scope="extra", group=profile.value("id"))
        for pom, section in self._sections:
            for element in section.all("build/plugins/plugin/configuration/annotationProcessorPaths/*"):
                version = self._expand(element.value("version"))
                yield claim(self._name(element), version, "build", "processor", Location(pom.path, element.line))

    def _claim(self, pom: Pom, element: Element) -> Claim:
        location = Location(pom.path, element.line)
        if not (element.value("groupId") or pom.infers) or not element.value("artifactId"):
            raise InputError(
                f"{location}: a dependency needs a groupId and an artifactId", "Add the one that is absent."
            )
        name = self._name(element)
        managed_version, managed_scope = self._managed.get(name, ("", ""))
        maven_scope = self._expand(element.value("scope")) or managed_scope or "compile"
        scope: Scope = "dev" if maven_scope == "test" else "runtime"
        source = self._path(jar) if (jar := element.value("systemPath")) else None
        version = self._expand(element.value("version")) or managed_version
        return claim(name, version, scope, maven_scope, location, source)

    @cached_property
    def _managed(self) -> dict[str, tuple[str, str]]:
        """Versions and scopes from dependencyManagement, then from the BOMs that it imports."""
        managed: dict[str, tuple[str, str]] = {}
        models, visited = [self], {self._own.path}
        for model in models:
            for element in model._managed_elements():
                name, scope = model._name(element), model._expand(element.value("scope"))
                if scope != "import":
                    managed.setdefault(name, (model._expand(element.value("version")), scope))
                elif (bom := self._poms.named(name)) and bom.path not in visited:
                    visited.add(bom.path)
                    models.append(_Model(self._poms, bom.path))
        return managed

    def _managed_elements(self) -> list[Element]:
        return self._elements("dependencyManagement/dependencies/dependency")

    def _elements(self, path: str) -> list[Element]:
        return [element for _, section in self._sections for element in section.all(path)]

    def _java(self) -> int | None:
        configured = [value for tag in ("release", "target", "source") for value in self._settings(tag, "compiler")]
        asked = (*self._all("build/sources/source/targetVersion"), *configured, *map(self._look_up, _JAVA_PROPERTIES))
        return next(filter(None, (major_version(self._expand(value or "")) for value in asked)), None)

    @cached_property
    def _toolchains(self) -> tuple[tuple[str, str], ...]:
        settings = (one for plugin in self._elements("build/plugins/plugin") for one in plugin.descendants())
        asked = (one for one in settings if one.tag in ("jdk", "jdkToolchain") and one.children)
        return tuple((self._expand(one.value("version")), self._expand(one.value("vendor"))) for one in asked)

    def _jdk(self) -> int | None:
        """Preview features compile only on the release that has them."""
        options = (*self._settings("arg", "compiler"), *self._settings("compilerArgs", "compiler"))
        switches = (*self._settings("enablePreview", "compiler"), self._look_up("maven.compiler.enablePreview"))
        if "--enable-preview" in options or "true" in switches:
            return self._java()
        return max(filter(None, (major_version(version) for version, _ in self._toolchains)), default=None)

    def _boot_version(self) -> str:
        declared = self._elements("dependencies/dependency")
        for element in (*self._lineage[-1].xml.all("parent"), *self._managed_elements(), *declared):
            version = self._expand(element.value("version"))
            if element.value("groupId") == BOOT_GROUP and version[:1].isdecimal():
                return version
        return ""

    def _settings(self, tag: str, *plugin_words: str) -> list[str]:
        return [
            self._expand(element.text)
            for _, section in self._sections
            for plugin in (*section.all("build/plugins/plugin"), *section.all("build/pluginManagement/plugins/plugin"))
            if any(word in plugin.value("artifactId") for word in plugin_words)
            for element in plugin.descendants()
            if element.tag == tag
        ]

    def _all(self, path: str) -> list[str]:
        return [self._expand(element.text) for _, section in self._sections for element in section.all(path)]

    def _name(self, element: Element) -> str:
        # Maven 4 takes a module's group from the build.
        group = element.value("groupId") or ("${project.groupId}" if self._own.infers else "")
        return self._expand(f"{group}:{element.value('artifactId')}")

    def _path(self, text: str) -> str:
        return paths.join(paths.parent(self._own.path), self._expand(text))

    def _expand(self, text: str) -> str:
        return expand(text, _PROPERTY, self._look_up)

    def _look_up(self, name: str) -> str | None:
        if name in self._properties:
            return self._properties[name]
        field = re.sub(r"^(project|pom)\.", "", name)
        if field == "basedir":
            return "."
        path = field.replace(".", "/")
        if field == "build.directory":
            return self._own.xml.value(path) or "target"
        if field in ("groupId", "version"):
            return self._poms.inherited(self._own, field) or None
        return self._own.xml.value(path) or None


def _is_test_jar(dependency: Element) -> bool:
    return dependency.value("type") == "test-jar" or dependency.value("classifier") == "tests"


def _is_default(profile: Element) -> bool:
    return profile.value("activation/activeByDefault") == "true"
