"""The #include lines of one file, each with the conditions around it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from depgap.static.cpp.logic import Truth, all_of, any_of, negated
from depgap.static.lines import LineCounter

# Comments and strings are matched so that what looks like a directive inside one is passed over.
_TOKEN = re.compile(
    r"\n[ \t]*#[ \t]*(?P<directive>[a-z_]+)(?P<rest>[^\n\\/]*(?:(?:\\\n?|/(?![*/])|/\*[^\n]*?\*/)[^\n\\/]*)*)"
    r"|/\*.*?(?:\*/|\Z)|//[^\n]*"
    r'|R"(?P<tag>[^\s()\\]{0,16})\(.*?(?:\)(?P=tag)"|\Z)|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"""|'\\?"'""",
    re.DOTALL,
)
_LAST_INCLUDE = re.compile(r"#[ \t]*include[^\n]*")
_HEADER = re.compile(r'\s*(?:<([^>\n]+)>|"([^"\n]+)")')
_ON_LINUX = re.compile(r"__(linux|unix|gnu_linux|GNUC|GLIBC|ELF|STDC)(__)?|linux|unix")
_ELSEWHERE = re.compile(
    r"_{0,2}(WIN(16|32|64|DOWS|RT|_?CE)|MSC_VER|APPLE|MACH|MINGW(32|64)?|CYGWIN|ANDROID|EMSCRIPTEN|HAIKU|(Free|Net|Open)BSD"
    r"|DragonFly|sun|AIX|hpux|QNX|BORLANDC|WATCOMC|MSDOS|OS2|VMS|CUDACC|ARDUINO|OBJC)_{0,2}"
)
_GUARD_NAME = re.compile(r"(?i).*_(h|hh|hpp|hxx|included?|guard)_*")
_DIGITS: dict[Truth, str] = {True: "1", False: "0", None: "?"}
_DEEPEST = 200


@dataclass(frozen=True, slots=True)
class Include:
    header: str
    line: int
    quoted: bool
    reached: Truth  # in a default build on Linux


def scan(text: str, defines: Collection[str]) -> Iterator[Include]:
    """`defines` are the macros that the build is known to set."""
    # Nothing after the last include matters, and it is mostly near the top.
    end = max((include.end() for include in _LAST_INCLUDE.finditer(text)), default=0)
    text = f"\n{text[:end]}"
    branches: list[tuple[Truth, Truth]] = []  # for each open #if: this branch, and whether a later one can be taken
    own: set[str] = set()
    guard = None
    lines = LineCounter(text)
    for token in _TOKEN.finditer(text):
        if not (directive := token["directive"]):
            continue
        rest = re.sub(r"/\*.*?\*/|\\\n", " ", token["rest"]).strip()
        word = re.match(r"\w*", rest)
        name = word[0] if word else ""
        reached = all_of(taken for taken, _ in branches[:_DEEPEST])
        if directive in ("include", "include_next") and (header := _HEADER.match(rest)):
            line = lines.at(token.start())  # that of the break before it, which makes up for the added line
            yield Include((header[1] or header[2]).strip().replace("\\", "/"), line, not header[1], reached)
        elif directive == "define":
            if name == guard and (rest in (name, f"{name} 1") or _GUARD_NAME.fullmatch(name)):
                branches[-1] = (True, False)  # an include guard
            elif reached and rest != f"{name} 0":
                own.add(name)
        elif directive == "endif":
            del branches[-1:]
        elif directive.startswith(("if", "el")):
            still = branches.pop()[1] if directive.startswith("el") and branches else True
            holds = directive == "else" or _holds(name if directive.endswith("def") else rest, defines, own)
            holds = negated(holds) if directive.endswith("ndef") else holds
            branches.append((all_of((still, holds)), all_of((still, negated(holds)))))
        opened = re.fullmatch(r"if(?:ndef |\s*!\s*defined\W*)(\w+)\W*", f"{directive} {rest}")
        guard = opened[1] if opened and len(branches) == 1 else None


def _holds(condition: str, defines: Collection[str], own: Collection[str]) -> Truth:
    def flat(text: str) -> Truth:
        return any_of(all_of(term(part.strip()) for part in choice.split("&&")) for choice in text.split("||"))

    def term(text: str) -> Truth:
        name = text.lstrip("! ")
        known: Truth = None
        if name.isdigit():
            known = name.strip("0") != ""
        elif name in defines or name in own or _ON_LINUX.fullmatch(name):
            known = True
        elif _ELSEWHERE.fullmatch(name):
            known = False
        return negated(known) if text.count("!", 0, len(text) - len(name)) % 2 else known

    condition = re.sub(r"\bdefined\b", " ", condition[:2000])
    for _ in range(20):
        if "(" not in condition:
            break
        condition = re.sub(r"\(([^()]*)\)", lambda inner: _DIGITS[flat(inner[1])], condition)
    return flat(condition)
