"""Adds and removes the dependencies of a Gradle script, Groovy or Kotlin. Only plain declarations are touched."""

import re
from collections import Counter
from collections.abc import Sequence

from depgap.static import paths
from depgap.static.formats.document import Documents
from depgap.static.formats.layouts import place
from depgap.static.java.edits.catalog import CatalogEditor
from depgap.static.java.edits.versions import version_and_kin
from depgap.static.java.gradle_script import Statement, statements
from depgap.static.java.gradle_settings import project_name
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.knowledge.tables import Names
from depgap.static.model.changes import Add, CannotEdit
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim
from depgap.static.text import text_or_nothing

_PROCESSORS = Names("java/fixes", "processors")
_PLATFORM = re.compile(r"[pP]latform *\(|dependency-management|dependency\.management|mavenBom")
_ACCESSOR = re.compile(r"\w+[ (]+(\w+\.[\w.]+)\)?")
_VARIABLE_VERSION = re.compile(r"""[\w.-]+:[\w.-]+:(\$[\w.]+|\$\{[\w.]+\})["']""")
_BARE_CONDITION = re.compile(r"(if|for|while) *\(.*\)|else")


def has_platform(build: MultiModuleBuild) -> bool:
    scripts = (text_or_nothing(build.tree.root, path) for path in (build.own.manifest, *build.own.parents))
    return any(_PLATFORM.search(one.text) for script in scripts for one in statements(script))


class GradleEditor:
    def __init__(self, analysis: Analysis, build: MultiModuleBuild, documents: Documents) -> None:
        self._analysis, self._build, self._path = analysis, build, build.own.manifest
        self._document = documents.open(self._path)
        self._catalog = CatalogEditor(build.tree, paths.parent(build.own.root), documents)
        self._statements = statements(self._document.legible)
        self._declared = [one for one in self._statements if one.within == ("dependencies",) and self._claims_at(one)]

    def add(self, change: Add, narrow: Sequence[Claim]) -> None:
        """`narrow` are its declarations that do not reach shipped code."""
        is_old = any(claim.group in ("compile", "testCompile") for claim in self._analysis.claims)
        usual = ("compile", "testCompile") if is_old else ("implementation", "testImplementation")
        configuration = change.group or usual[change.scope == "dev"]
        if own := [one for one in self._declared if any(self._claims_at(one) == [claim] for claim in narrow)]:
            start = own[0].span.start
            if word := re.match(r"\w+(?<!\badd)\b", self._document.text[start:]):
                self._document.splice(start, start + word.end(), configuration)
                return
        is_processor = change.name in _PROCESSORS and change.scope == "runtime"
        notation = self._notation(change, narrow[0].spec if narrow else None)
        has_brackets = self._path.endswith(".kts") or self._most_match(r"\w+\(")
        lines = [
            f"{name}({notation})" if has_brackets else f"{name} {notation}"
            for name in (("compileOnly", "annotationProcessor") if is_processor else (configuration,))
        ]
        self._insert(lines, change)

    def remove(self, name: str) -> None:
        going: dict[int, Statement] = {}
        for claim in (one for one in self._analysis.claims if one.name == name and one.scope == "runtime"):
            if claim.location.path != self._path:
                raise CannotEdit(f"{name} is inherited from {claim.location}, where other modules may rely on it")
            found = [
                one for one in self._statements if one.line == claim.location.line and "dependencies" in one.within
            ]
            found = [one for one in found if one.within == found[0].within]
            if len(found) != 1 or self._claims_at(found[0]) != [claim] or self._is_conditions_body(found[0]):
                raise CannotEdit(f"{claim.location}: {name} is not declared by a plain line of its own")
            going[found[0].span.start] = found[0]
        for start, statement in sorted(going.items(), reverse=True):
            end = _end_of(statement)
            rest = self._document.text[end : self._document.line_end(end)]
            if self._document.starts_line(start) and re.fullmatch(r"[\s;]*(//.*)?", rest):
                self._document.remove_lines(start, end)
            else:
                self._document.splice(start, end, "")
            if accessor := _ACCESSOR.fullmatch(statement.text):
                self._catalog.remove_if_unused(accessor[1])

    def _claims_at(self, statement: Statement) -> list[Claim]:
        at = (self._path, statement.line)
        return [claim for claim in self._analysis.claims if (claim.location.path, claim.location.line) == at]

    def _is_conditions_body(self, statement: Statement) -> bool:
        before = self._statements[self._statements.index(statement) - 1]
        return before.block is None and _BARE_CONDITION.fullmatch(before.text) is not None

    def _most_match(self, pattern: str) -> bool:
        return 2 * sum(bool(re.match(pattern, one.text)) for one in self._declared) > len(self._declared)

    def _notation(self, change: Add, inherited_version: str | None) -> str:
        is_double = self._path.endswith(".kts") or self._most_match(r"""[^'"]*\"""")
        quote = '"' if is_double else "'"
        if sibling := self._build.siblings.get(change.name):
            folder = paths.relative(sibling.folder, paths.parent(self._build.own.root))
            if not re.fullmatch(r"[\w./-]+", folder) or sibling.name != project_name(folder.strip(".")):
                raise CannotEdit(f"Gradle's path for {sibling.folder} is not known")
            return f"project({quote}:{folder.strip('.').replace('/', ':')}{quote})"
        if accessor := self._catalog.accessor_of(change.name):
            return accessor
        version, kin = ("", []) if change.spec == "" else version_and_kin(change, self._analysis)
        version = inherited_version or version
        written = [one.text for one in self._declared if any(claim in kin for claim in self._claims_at(one))]
        catalogs = Counter(
            found[1].partition(".")[0] for one in self._declared if (found := _ACCESSOR.fullmatch(one.text))
        )
        for catalog, count in catalogs.most_common() or [("libs", 0)]:
            if self._catalog.exists(catalog) and 2 * count >= len(self._declared):
                return self._catalog.add(catalog, change.name, version, [claim.name for claim in kin])
        if variable := next(filter(None, map(_VARIABLE_VERSION.search, written)), None):
            return f'"{change.name}:{variable[1]}"'
        return f"{quote}{':'.join(filter(None, (change.name, version)))}{quote}"

    def _insert(self, lines: Sequence[str], change: Add) -> None:
        document = self._document
        holder = next((one for one in self._statements if one.text == "dependencies" and not one.within), None)
        inner = [one for one in self._statements if len(one.within) == 1 and document.starts_line(one.span.start)]
        unit = document.indent_at(inner[0].span.start) if inner else "    "
        if holder is None or holder.block is None:
            gap = "" if not document.text or document.text.endswith("\n\n") else "\n"
            document.append(gap + "\n".join(("dependencies {", *(unit + line for line in lines), "}")))
            return
        closing = holder.block.end - 1
        if not document.starts_line(closing):  # a block on one line
            inside = document.text[holder.block.start + 1 : closing].strip()
            body = "".join(f"{unit}{line}\n" for line in (inside, *lines) if line)
            document.splice(holder.block.start + 1, closing, f"\n{body}")
            return
        own = [one for one in self._declared if holder.block.start < one.span.start < closing]
        own = [one for one in own if document.starts_line(one.span.start) and not self._is_conditions_body(one)]
        alike = [one for one in own if self._claims_at(one)[0].group == re.split(r"\W", lines[0])[0]]
        alike = alike or [one for one in own if self._claims_at(one)[0].scope == change.scope]
        text = "\n".join((document.indent_at(own[0].span.start) if own else unit) + line for line in lines)
        if alike and (index := place([self._claims_at(one)[0].name for one in alike], change.name)):
            document.insert_below(_end_of(alike[index - 1]), text)
        elif alike or (own and change.scope == "runtime"):
            document.insert_above((alike or own)[0].span.start, text)
        else:
            document.insert_above(closing, text)


def _end_of(statement: Statement) -> int:
    return (statement.block or statement.span).end
