"""What a statement of a Gradle script does, by its first word and the blocks around it."""

import re

from depgap.static.java.gradle_script import Statement
from depgap.static.model.records import Scope

_FOR_RUNTIME = re.compile(r"api|implementation|shadow|(compile|runtime)(Only(Api)?)?|provided(Compile|Runtime)")
_FOR_BUILD = re.compile(r"(?i).*(annotationProcessor|kapt|ksp).*")
_FOR_TESTS = re.compile(r"\w+(Implementation|Api|Compile|Runtime)(Only)?|developmentOnly|testAndDevelopmentOnly")
CONTROL = re.compile(r"(if|else|for|def|val|var)\b")
_RUNTIME_DECLARATION = re.compile(rf"""["']?(?:{_FOR_RUNTIME.pattern})["']?[ (]+[\w"']""")
_ASIDE = frozenset({"buildscript", "dependencyManagement", "constraints"})
_OTHERS = re.compile(r"(?:rootProject\.|gradle\.)?((?:project ?\(|subprojects|allprojects|configure ?\().*)")
_ADDS = re.compile(r"\.dependencies\.add\b|^dependencies[ (]+\w")
_JOINS = re.compile(
    r"\bmain\b.{0,80}compileClasspath ?\+?="
    r"|\b(api|implementation|compileOnly|compileClasspath)\b.{0,80}extendsFrom.{0,80}\b(runtime|test|implementation)"
)


def in_dependencies(statement: Statement) -> bool:
    """Directly in the block, or in a condition or loop there; not in constraints or one dependency's own block."""
    within = statement.within
    if "buildscript" in within or "dependencyManagement" in within:
        return False
    if "dependencies" not in within:
        return statement.text.startswith("dependencies.")
    inner = within[within.index("dependencies") + 1 :]
    return all(CONTROL.match(head) or re.search(r"\.(forE|e)ach", head) for head in inner)


def addressee(statement: Statement) -> str:
    """The head of the nearest block by which a script configures other projects, if there is one."""
    return next((found[1] for head in reversed(statement.within) if (found := _OTHERS.match(head))), "")


def may_add_classes(statement: Statement) -> bool:
    """Outside a plain `dependencies` block: in one such as `it.dependencies`, by a call, or by joining class paths."""
    if not _ASIDE.isdisjoint(statement.within):
        return False
    if _declares(statement) or _ADDS.search(statement.text):
        return True
    is_joining = "extendsFrom" in statement.text or "compileClasspath" in statement.text
    return is_joining and bool(_JOINS.search(" ".join((*statement.within, statement.text))))


def is_for_any_project(statement: Statement) -> bool:
    """A declaration in a closure or a loop, which may be run for another project than the script's."""
    heads = [head for head in statement.within if not CONTROL.match(head) or "=" in head.replace("==", "")]
    return _declares(statement) and heads != ["dependencies"] and not addressee(statement)


def _declares(statement: Statement) -> bool:
    return bool(_RUNTIME_DECLARATION.match(statement.text)) and _ASIDE.isdisjoint(statement.within)


def excludes_source(statement: Statement) -> bool:
    context = " ".join((*statement.within, statement.text))
    return bool(re.search(r"\b(in|ex)cludes?\b", statement.text) and re.search(r"sourceSets|compileJava", context))


def scope_of(configuration: str) -> Scope | None:
    if _FOR_RUNTIME.fullmatch(configuration):
        return "runtime"
    if _FOR_BUILD.fullmatch(configuration):
        return "build"
    return "dev" if _FOR_TESTS.fullmatch(configuration) else None
