"""Reads a Gradle build without running it. What only running could tell is listed as unread."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from depgap.static import paths
from depgap.static.java.gradle_blocks import (
    CONTROL,
    addressee,
    excludes_source,
    in_dependencies,
    is_for_any_project,
    may_add_classes,
    scope_of,
)
from depgap.static.java.gradle_script import Statement, statements
from depgap.static.java.gradle_settings import (
    accessed_project,
    has_named_scripts,
    name_of_folder,
    project_name,
    root_manifest,
    scripts_by_name,
)
from depgap.static.java.module import Module, claim, major_version
from depgap.static.java.table import BOOT_GROUP
from depgap.static.java.variables import expand
from depgap.static.java.version_catalog import read_catalogs
from depgap.static.knowledge.tables import Names, Patterns
from depgap.static.model.project import Tree
from depgap.static.model.records import Claim, Location
from depgap.static.text import read_text, text_or_nothing

_STRING = re.compile(r""""((?:\$\{[^{}]{0,200}\}|[^"])*)"|'([^']*)'""")
_REFERENCE = re.compile(r"\$\{([^${}]+)\}|\$(\w+(?:\.\w+)*)")
_ASSIGNMENT = re.compile(r"""\b(\w+)["']?\]?(?:: ?String)? ?(?:[=:,]|by extra\() ?["']([^"']*)["']""")
_DECLARATION = re.compile(r"""(?:add\(\s*)?["']?(\w+)["']?[\s(,]*(.*)""", re.DOTALL)
_NOTATION = re.compile(r"""(?:"[^"]*"|'[^']*'|\([^()]*\)|[^,])+""")
_NAMED_PART = re.compile(r"""\b(group|name|version) ?[:=] ?(?:["']([^"']*)["']|([\w.]+))""")
_PLUGIN = re.compile(r"""(?:id|apply\W+plugin|\w+\.apply)\W+([\w.-]+)(?:\W+version\W+([\w.]+))?|alias\(([\w.]+)""")
_APPLIES = re.compile(r"apply(<|\W+plugin)|(plugins|pluginManager)\.apply")
_SHARES_SOURCE = re.compile(r"(rcDirs?|\bsource)\b.{0,200}(\bproject\(|rootDir|rootProject)")
_JAVA = re.compile(r"(?:JavaLanguageVersion\.of|jvmToolchain|(?:source|target)Compatibility|options\.release)(.*)")
_TOOLCHAIN = re.compile(r"(?:JavaLanguageVersion\.of|jvmToolchain)(.*)")
_BOOT_VERSION = re.compile(r"""(?:spring-boot-gradle-plugin:|springframework\.boot\W+version\W+?["'])([^"']+)""")
_MAIN = re.compile(r"""(?:\bmainClass(?:Name)?(?:\.set)?|Main-Class)\W+([\w.]+)["']""")
_DECLARING_PLUGIN = Patterns("java/builds", "declaring-plugins")
_KNOWN_PLUGINS = Names("java/builds", "known-plugins")
_NO_CLAIM = re.compile(r"(enforcedP|p)latform\b|gradleApi|localGroovy|gradleTestKit|sourceSets\b")

Line = tuple[str, Statement]  # with the file that holds it


def read_gradle(tree: Tree, manifest: str) -> Module:
    return _GradleBuild(tree, manifest).module()


class _GradleBuild:
    def __init__(self, tree: Tree, manifest: str) -> None:
        self._tree, self._manifest, self._folder = tree, manifest, paths.parent(manifest)
        self._root = root_manifest(tree, manifest)
        self._root_folder = paths.parent(self._root)
        self._name = name_of_folder(tree, self._root, self._folder)
        self._catalogs = read_catalogs(tree, self._root_folder)
        self._unread: list[tuple[Location, str]] = []
        self._local_jars = False
        self._gaps: list[str] = []
        self._set_aside: list[str] = []
        self._convention_plugins: set[str] = set()
        self._parents = [
            path
            for folder in paths.ancestors(self._folder)
            for name in ("build.gradle.kts", "build.gradle")
            if paths.is_within(folder, self._root_folder) and paths.holds(tree.files, path := paths.join(folder, name))
        ]
        self._above = [line for path in self._parents for line in self._script(path)]
        own = self._script(manifest) if os.path.lexists(tree.root / manifest) else []  # a subproject needs no script
        above = self._with_applied([line for line in self._above if not self._reaches_here(line[1])], is_own=False)
        self._lines = self._with_applied([*own, *self._reaching(self._above), *self._reaching(above)], is_own=True)
        self._gaps += [
            f"{Location(path, statement.line)} may add dependencies"
            for path, statement in above
            if is_for_any_project(statement) and not self._reaches_here(statement)
        ][:1]
        if has_named_scripts(tree, self._root) and (not own or self._folder == self._root_folder):
            self._unread.append((Location(self._root), "it gives the subprojects' scripts other names"))
        self._values = self._properties()
        for _, statement in (*self._above, *self._lines):
            self._values.update(_ASSIGNMENT.findall(statement.text) if not in_dependencies(statement) else ())

    def module(self) -> Module:
        claims = tuple(found for path, statement in self._lines for found in self._claims(path, statement))
        plugins = dict(self._plugins())
        texts = [statement.text for _, statement in self._lines]
        levels = (self._level(found[1]) for text in texts if (found := _JAVA.search(text)))
        toolchains = (self._level(found[1]) for text in texts if (found := _TOOLCHAIN.search(text)))
        unknown = (name for name in plugins if name not in _KNOWN_PLUGINS and name not in self._convention_plugins)
        self._gaps += [f"the plug-in {name} may add dependencies" for name in unknown]
        self._gaps += ["it takes source from another project" for text in texts if _SHARES_SOURCE.search(text)][:1]
        return Module(
            "gradle",
            self._manifest,
            self._name,
            self._root,
            claims,
            tuple(self._unread),
            parents=tuple(self._parents),
            plugins=tuple(plugins),
            source_folders=tuple(self._source_folders()),
            other_folders=tuple(self._other_folders()),
            main_class=next((found[1] for text in texts if (found := _MAIN.search(text))), None),
            java=max(filter(None, levels), default=None),
            jdk=max(filter(None, toolchains), default=None),
            boot_version=self._boot_version(plugins),
            local_jars=self._local_jars,
            gaps=tuple(self._gaps),
            set_aside=tuple(self._set_aside),
            uncompiled=("*",) if any(excludes_source(statement) for _, statement in self._lines) else (),
        )

    def _boot_version(self, plugins: Mapping[str, str]) -> str:
        """A build above may give the version of a plug-in that this one only applies."""
        stated = (_BOOT_VERSION.search(statement.text) for _, statement in (*self._lines, *self._above))
        version = plugins.get(BOOT_GROUP) or next((found[1] for found in stated if found), "")
        return self._expand(version) if BOOT_GROUP in plugins or "spring-boot" in plugins else ""

    def _script(self, path: str) -> list[Line]:
        return [(path, statement) for statement in statements(read_text(self._tree.root, path))]

    def _reaching(self, lines: Iterable[Line]) -> Iterator[Line]:
        return (line for line in lines if self._reaches_here(line[1]))

    def _reaches_here(self, statement: Statement) -> bool:
        head = addressee(statement)
        if head.startswith("project"):
            return any(project_name(path) == self._name for path in _strings(head))
        return bool(head)

    def _with_applied(self, lines: list[Line], is_own: bool) -> list[Line]:
        """`apply from`, and convention plug-ins. The list grows as it is walked, since those apply others."""
        read = {self._manifest}
        for path, statement in lines:
            if not is_own and addressee(statement):
                continue
            if re.match(r"apply\W+from", statement.text):
                name = paths.name_of("".join(_strings(statement.text)[-1:]))
                found = scripts_by_name(self._tree).get(name, [])
                if not found and is_own:
                    self._unread.append((Location(path, statement.line), "it applies a script from elsewhere"))
            elif plugin := self._plugin_in(statement):
                names = (f"{plugin[0]}.gradle", f"{plugin[0]}.gradle.kts")
                found = [file for name in names for file in scripts_by_name(self._tree).get(name, ()) if "/" in file]
                self._convention_plugins.update(plugin[:1] if found else ())
            else:
                continue
            for file in sorted(set(found) - read):
                read.add(file)
                lines += self._script(file)
        return lines

    def _properties(self) -> dict[str, str]:
        files = [paths.join(folder, "gradle.properties") for folder in (self._root_folder, self._folder)]
        texts = [text_or_nothing(self._tree.root, file) for file in files if paths.holds(self._tree.files, file)]
        return dict(re.findall(r"(?m)^[ \t]*([\w.]+)[ \t]*[=:][ \t]*(\S*)", "\n".join(texts)))

    def _claims(self, path: str, statement: Statement) -> Iterator[Claim]:
        declaration = _DECLARATION.match(statement.text.removeprefix("dependencies."))
        if not declaration:
            return
        configuration, notation = declaration.groups()
        location = Location(path, statement.line)
        scope = scope_of(configuration)
        if not in_dependencies(statement):
            if may_add_classes(statement):
                self._gaps.append(f"{location} may add dependencies")
            return
        if scope == "runtime" and re.match(r"project\b.*\bconfiguration ?[:=]", notation):
            self._gaps.append(f"{location} takes another configuration of a project, which may hold more")
        if no_claim := _NO_CLAIM.match(notation):
            if scope == "runtime" and not no_claim[1]:
                self._gaps.append(f"{location} adds classes that have no coordinates")
            return
        if re.match(r"files\b|fileTree\b", notation):
            self._local_jars = True
            return
        for coordinates in (one for part in _notations(notation) for one in self._coordinates(part) or [""]):
            group, artifact, version, *_ = (*self._expand(coordinates).partition("@")[0].split(":"), "", "")
            if artifact and "$" not in group + artifact:
                if scope:
                    yield claim(f"{group}:{artifact}", version, scope, configuration, location)
                if not scope or (scope == "dev" and not re.search("(?i)test|development", configuration)):
                    self._set_aside.append(f"{group}:{artifact}")
            elif scope:
                self._unread.append((location, f"{configuration} is given a computed value"))
            elif statement.block is None and not CONTROL.match(statement.text):
                self._gaps.append(f"{location} may add dependencies")

    def _coordinates(self, notation: str) -> list[str]:
        strings = _strings(notation)
        if re.match(r"(testFixtures\()?project\b", notation):
            return [project_name(path) for path in strings if path.startswith(":") or path is strings[0]]
        if accessor := re.match(r"projects\.([\w.]+)", notation):
            return [accessed_project(self._tree, self._root, accessor[1])]
        if notation.startswith("kotlin("):
            return [f"org.jetbrains.kotlin:kotlin-{':'.join(strings)}"]
        parts = {key: text or f"${{{variable}}}" for key, text, variable in _NAMED_PART.findall(notation)}
        if "name" in parts:
            return [f"{parts.get('group', '$')}:{parts['name']}:{parts.get('version', '')}"]
        if strings and ":" not in strings[0] and len(strings) > 1:
            return [":".join(strings)]
        if strings:
            return [text for text in strings if ":" in text or text is strings[0]]
        names = [name.removesuffix(".get").removesuffix(".asProvider") for name in re.findall(r"[\w.]+", notation)]
        names = [name.removeprefix("rootProject.") for name in names]
        return [value for name in names for value in self._catalogs.get(name) or [f"${{{name}}}"]]

    def _plugins(self) -> Iterator[tuple[str, str]]:
        for path, statement in self._lines:
            is_plugin = statement.within[-1:] == ("plugins",) or statement.text.startswith("apply")
            if is_plugin and _DECLARING_PLUGIN.search(statement.text) and not statement.text.endswith("false"):
                self._unread.append((Location(path, statement.line), "this plug-in adds dependencies of its own"))
            if plugin := self._plugin_in(statement):
                yield plugin

    def _plugin_in(self, statement: Statement) -> tuple[str, str] | None:
        """Its id and version."""
        if statement.within != ("plugins",) and not _APPLIES.match(statement.text):
            return None
        if plugin := _PLUGIN.match(statement.text):
            name, _, version = "".join(self._catalogs.get(plugin[3] or "", ())).partition(":")
            return plugin[1] or name or plugin[3], plugin[2] or version
        return statement.text.strip("`"), ""

    def _source_folders(self) -> Iterator[str]:
        for _, statement in self._lines:
            context = " ".join((*statement.within, statement.text))
            if re.search("[sS]rcDir", statement.text) and "main" in context and "resources" not in context:
                yield from (paths.join(self._folder, folder) for folder in _strings(statement.text))

    def _other_folders(self) -> Iterator[str]:
        for _, statement in self._lines:
            for text in _strings(statement.text) if "rcDir" in statement.text else ():
                from_root = re.search(r"rootDir|rootProject", statement.text)
                inside = re.sub(r"^\$\{?[\w.]*(root|project)Dir\}?/", "", text)
                yield paths.join(self._root_folder if from_root else self._folder, inside)

    def _level(self, text: str) -> int | None:
        named = self._look_up(text.strip(" =()"))
        digits = re.search(r"\d[\d._]*", named or self._expand(text))
        return major_version(digits[0]) if digits else None

    def _expand(self, text: str) -> str:
        return expand(text, _REFERENCE, self._look_up)

    def _look_up(self, expression: str) -> str | None:
        if entry := self._catalogs.get(expression.partition(".get()")[0]):
            return entry[0]
        words = re.findall(r"\w+", expression)
        return self._values.get(expression) or self._values.get("".join(words[-1:]))


def _strings(text: str) -> list[str]:
    return [double or single for double, single in _STRING.findall(text)]


def _notations(text: str) -> list[str]:
    """Groovy lets one line list several dependencies, each spelled in its own way."""
    parts = [part.strip() for part in _NOTATION.findall(text)]
    has_named_parts = any(re.match(r"\w+ ?[:=]", part) for part in parts)
    starts_with_a_group = re.match(r"""["'][^:]*["'] ?,""", text)
    return [text] if has_named_parts or starts_with_a_group or not parts else parts
