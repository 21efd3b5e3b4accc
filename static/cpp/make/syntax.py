"""A Makefile's lines: assignments, conditionals, includes and rules."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from depgap.static.cpp.logic import Truth, all_of, negated
from depgap.static.cpp.make.expansion import UNKNOWN, Expander, compared, is_unknown, shell_output
from depgap.static.model.records import Location

_ASSIGNMENT = re.compile(r"(?:(?:export|override|private)\s+)*([^\s:=+?!#]+)\s*(:{0,3}=|[+?!]=)\s*(.*)")
_CONDITIONAL = re.compile(r"(else\s+)?(ifn?eq|ifn?def)\b\s*(.*)|(else|endif)")
_RULE = re.compile(r"([^:]+)::?(?!=)(.*)")
_INCLUDE = re.compile(r"[-s]?include\s+(.*)")
_DEEPEST_INCLUDE = 8
_LONGEST_HEAD = 20_000


@dataclass(frozen=True, slots=True)
class MakeLine:
    """A logical line. `written` still has its line breaks."""

    text: str
    written: str
    location: Location
    reached: Truth
    owner: str  # the variable or first target that it belongs to
    switch: str | None = None  # the variable whose value leaves it out

    @property
    def active(self) -> bool:
        return self.reached is not False


@dataclass(slots=True)
class MakeRule:
    targets: list[str]
    prerequisites: list[str]
    recipe: list[MakeLine] = field(default_factory=list)


@dataclass(slots=True)
class _Branch:
    taken: Truth
    open_still: Truth
    switch: str | None


class Makefile:
    def __init__(self, expander: Expander, load: Callable[[str], tuple[str, str] | None]) -> None:
        """`load` gives the path and text of an included file, once."""
        self.expander, self._load = expander, load
        self.rules: list[MakeRule] = []
        self.lines: list[MakeLine] = []
        self._branches: list[_Branch] = []

    def read(self, path: str, text: str, depth: int = 0) -> None:
        rule: MakeRule | None = None
        defining: str | None = None
        for number, written in _logical_lines(text):
            joined = re.sub(r"\\\n\s*", " ", written)
            code = re.split(r"(?<!\\)#", joined, maxsplit=1)[0].strip()
            here = Location(path, number)
            if defining is not None:
                if code == "endef":
                    defining = None
                else:
                    self._assign(defining, "+=", f"{code} ;", written, here)
            elif written.startswith("\t") and rule is not None:
                rule.recipe.append(self._line(code, written, here, next(iter(rule.targets), "")))
            elif conditional := _CONDITIONAL.fullmatch(code):
                self._branch(*conditional.groups())
            elif code.startswith("define "):
                defining = code.split()[1]
            elif assignment := _ASSIGNMENT.fullmatch(code):
                self._assign(assignment[1], assignment[2], assignment[3], written, here)
                rule = None
            elif (include := _INCLUDE.fullmatch(code)) and depth < _DEEPEST_INCLUDE:
                for loaded in filter(None, map(self._load, self.expander.expand(include[1]).split())):
                    self.read(*loaded, depth + 1)
            elif head := _RULE.fullmatch(re.sub(r"\$\([^()]*\)", _hide_colons, code[:_LONGEST_HEAD])):
                rule = self._rule(head[1].replace("\0", ":"), head[2].replace("\0", ":"), written, here)

    @property
    def _state(self) -> Truth:
        return all_of(branch.taken for branch in self._branches)

    def _line(self, text: str, written: str, here: Location, owner: str) -> MakeLine:
        switch = next((branch.switch for branch in self._branches if branch.taken is False), None)
        self.lines.append(MakeLine(text, written, here, self._state, owner, switch))
        return self.lines[-1]

    def _assign(self, name: str, operator: str, value: str, written: str, here: Location) -> None:
        expander, state = self.expander, self._state
        name = expander.expand(name)
        self._line(value, written, here, name)
        if state is False or (operator == "?=" and name in expander.assigned):
            return
        if operator == "!=":
            value = shell_output(expander.expand(value))
        elif operator.startswith(":"):
            value = expander.expand(value).replace("$", "$$")
        if operator == "+=" and state and f" {value.strip()} " in f" {expander.variables.get(name, '')} ":
            value = expander.variables.get(name, "")  # saying it twice adds nothing, and every use would repeat it
        elif operator == "+=" or state is None:
            # Under an undecided condition either value may hold, and nothing further can be decided by it.
            value = f"{expander.variables.get(name, '')} {value}{'' if state else f' {UNKNOWN}'}"
        expander.variables[name] = value
        if state:
            expander.assigned.add(name)

    def _rule(self, targets: str, rest: str, written: str, here: Location) -> MakeRule:
        prerequisites, _, command = rest.partition(";")
        rule = MakeRule(self.expander.expand(targets).split(), [])
        owner = next(iter(rule.targets), "")
        if specific := _ASSIGNMENT.fullmatch(rest.strip()):
            rule.recipe.append(self._line(f"cc {specific[3]}", written, here, owner))
        else:
            rule.prerequisites = self.expander.expand(prerequisites).split()
            rule.recipe += [self._line(text, written, here, owner) for text in (f"cc {prerequisites}", command)]
        if self._state is not False:
            self.rules.append(rule)
        return rule

    def _branch(self, otherwise: str | None, test: str | None, operand: str | None, alone: str | None) -> None:
        closed = self._branches.pop() if (otherwise or alone) and self._branches else _Branch(True, True, None)
        if alone == "endif" or len(self._branches) > 100:
            return
        holds = self._holds(test, (operand or "").strip()) if test else True
        named = re.search(r"\$[({](\w+)[)}]|^(\w+)$", operand or "")
        switch = (named[1] or named[2]) if named else closed.switch
        still = closed.open_still
        self._branches.append(_Branch(all_of((still, holds)), all_of((still, negated(holds))), switch))

    def _holds(self, test: str, operand: str) -> Truth:
        if test.endswith("def"):
            value = self.expander.variables.get(self.expander.expand(operand), "")
            holds = None if UNKNOWN in value else bool(value.strip())
        elif sides := compared(operand):
            left, right = (self.expander.expand(side).strip() for side in sides)
            holds = None if is_unknown(left + right) else left == right
        else:
            holds = None
        return negated(holds) if test.startswith("ifn") else holds


def _hide_colons(reference: re.Match[str]) -> str:
    return reference[0].replace(":", "\0")


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        yield number, line
        number += line.count("\n") + 1
