"""What a project's Makefiles link and compile, and which of it the default goal gets to."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from depgap.static import paths
from depgap.static.cpp import flags
from depgap.static.cpp.dependencies import Build, BuildDependency, Kind, Reach
from depgap.static.cpp.descriptor import MAKEFILES, SOURCES
from depgap.static.cpp.globs import matching
from depgap.static.cpp.make.expansion import Expander, is_unknown
from depgap.static.cpp.make.syntax import Makefile, MakeLine, MakeRule
from depgap.static.grouping import grouped
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.shipping import non_production_kinds
from depgap.static.text import read_text, text_or_nothing

_IMPLICIT = "cc $(CPPFLAGS) $(CFLAGS) $(CXXFLAGS) $(LDFLAGS) $(LOADLIBES) $(LDLIBS)"
_COMPILER = re.compile(r"""(?:^|[\s@/"'-])(?:cc|gcc|[gc]\+\+|clang(?:\+\+)?|ld|mpi\w+\+*|nvcc|tcc)(?:-\d+)?\s""")
_SHELL = re.compile(r"`[^`]*`|\$\([^()]*\)")
_LIBRARY_FILE = re.compile(r"\blib([\w+-]+)\.(?:a|so)\b")
_WORD = re.compile(r"[\w+.-]+")
# Not the lists of headers that the compiler writes.
_SETTINGS_FILE = re.compile(
    r"(?i)(\.(mk|make?|inc|conf|config|defs|rules)|(^|/)(make|config)(?!.*dep)[\w-]*(\.\w\w+)?)$"
)
_INCLUDE_FOLDER = re.compile(r"(?<!\S)-(?:I|isystem) ?(\S+)")
_MOST_MAKEFILES = 500


def read_makefiles(project: Project, manifest: str) -> Build:
    build = Build()
    others = [file for file in project.files if paths.name_of(file) in MAKEFILES and file != manifest]
    others = [file for file in others if paths.parent(file) != project.path][:_MOST_MAKEFILES]
    expanded = [_read(project, manifest, Reach(), build)]
    called = set(_WORD.findall(expanded[0]))
    for makefile in sorted(others, key=lambda file: file.count("/")):
        folder = paths.relative(paths.parent(makefile), project.path)
        if "vendored" not in non_production_kinds(folder):
            reach = Reach() if paths.name_of(folder) in called else Reach().switched_off(folder)
            expanded.append(_read(project, makefile, reach.within(folder), build))
            called.update(_WORD.findall(expanded[-1]) if reach.active else ())
    words = {word for text in (*build.texts.values(), *expanded) for word in text.split()}
    own = (word for word in words if not word.startswith(("-l", "/")))
    made = {found[1] for word in own if (found := _LIBRARY_FILE.search(word[-100:]))}
    build.wants = [want for want in build.wants if want.kind != "library" or want.name not in made]
    return build


def _read(project: Project, path: str, reach: Reach, build: Build) -> str:
    """Adds to `build`, and returns the expanded text of all that the default goal gets to."""
    tree, folder = project.tree, paths.parent(path)
    files = [paths.relative(file, folder) for file in paths.beneath(tree.files, folder)]
    loaded = {path}

    def load(name: str) -> tuple[str, str] | None:
        included = paths.join(folder, name)
        if not paths.holds(tree.files, included):
            if reach.active and reach.scope != "dev" and _SETTINGS_FILE.search(name):
                build.gaps.append(f"{path} includes a file that is not there")
            return None
        if included in loaded:
            return None
        loaded.add(included)
        return included, build.texts.setdefault(included, text_or_nothing(tree.root, included))

    expander = Expander(lambda glob: matching(files, paths.join(glob)))
    makefile = Makefile(expander, load)
    build.texts[path] = (read_text if path in project.manifests else text_or_nothing)(tree.root, path)
    makefile.read(path, build.texts[path])

    rules = _reached(makefile)
    commands = [expander.expand(line.text) for rule in rules for line in rule.recipe if line.active]
    commands.append(expander.expand(_IMPLICIT))
    # Every recipe that links repeats the same variable, which may itself repeat its words.
    requests = cache(lambda text, is_recipe: tuple(dict.fromkeys(_requests(text, is_recipe))))
    asked = {request[:2] for command in commands for request in requests(command, True)}
    recipes = {id(line) for rule in makefile.rules for line in rule.recipe}
    reached = {id(line) for rule in rules for line in rule.recipe}
    first_spelling = cache(partial(_first_spelling, makefile.lines))
    placed: dict[tuple[Kind, str, Location], BuildDependency] = {}
    for line in makefile.lines:
        for kind, name, spec in requests(expander.expand(line.text), id(line) in recipes):
            origin = line if _spelled_at(line, kind, name) else first_spelling(kind, name) or line
            used = origin.active and (kind, name) in asked and (id(origin) in reached or id(origin) not in recipes)
            own = reach if used else reach.switched_off(origin.switch or line.owner)
            location = _spelled_at(origin, kind, name) or origin.location
            is_certain = origin.reached is True
            want = BuildDependency(kind, name, location, own, spec, required=is_certain, certain=is_certain)
            placed.setdefault((kind, name, location), want)
    build.wants += placed.values()

    text = " ".join((*commands, *(target for rule in rules for target in rule.targets)))
    if reach.active:
        build.defines.update(flags.defined_names(text))
        searched = {paths.join(folder, one) for one in _INCLUDE_FOLDER.findall(text)}
        build.searches_outside |= not all(paths.beneath(tree.files, one) for one in searched)
    _name_sources(project, folder, text, reach, build)
    if path in project.manifests:
        build.name = next((name for rule in rules[:1] for name in (*rule.prerequisites, *rule.targets)), "")
        goals = (target for rule in makefile.rules for target in rule.targets)
        build.test_goal = next((goal for goal in goals if goal in ("test", "tests", "check")), "")
        build.run_recipe = _run_recipe(makefile)
    build.complete = build.complete and not expander.exhausted
    return text


def _reached(makefile: Makefile) -> list[MakeRule]:
    """The rules of the default goal, the goal's own first. Any pattern rule may apply."""
    by_target: dict[str, list[MakeRule]] = {}
    for rule in makefile.rules:
        for target in rule.targets:
            by_target.setdefault(target, []).append(rule)
    goals = [target for target in by_target if "%" not in target and (target[0] != "." or "/" in target)]
    queue = makefile.expander.expand("$(.DEFAULT_GOAL)").split() or goals[:1]
    queue += [target for target in by_target if "%" in target or re.fullmatch(r"(\.[a-z]+){1,2}", target)]
    found: dict[int, MakeRule] = {}
    named = set(by_target)
    for target in queue:
        # A goal with no rule of its own gets the recipe of .DEFAULT.
        for rule in by_target.pop(target if target in named else ".DEFAULT", ()):
            if id(rule) not in found:
                found[id(rule)] = rule
                queue += rule.prerequisites
                again = (line.text for line in rule.recipe if "MAKE" in line.text or "make " in line.text)
                queue += [word for text in again for word in makefile.expander.expand(text).split()]
    return list(found.values())


def _requests(text: str, is_recipe: bool) -> Iterator[tuple[Kind, str, str]]:
    yield from flags.queried(text)
    fallbacks = " ".join(re.findall(r"\becho\s+(-l[^`|&;]*)", text)) if "pkg-config" not in text else ""
    for command in re.split(r"&&|[;|]", f"{_SHELL.sub(' ', text)} {fallbacks}"):
        # `ls -la` and `wc -l` link nothing.
        if _COMPILER.search(command) or (not is_recipe and not re.match(r"\s*[a-z]+\s+-", command)):
            yield from (("library", name, "") for name in flags.linked_names(command))


def _spelled_at(line: MakeLine, kind: Kind, name: str) -> Location | None:
    if name not in line.text:
        return None
    prefix = "(?:-l ?(?::lib)?)?" if kind == "library" else ""
    found = re.search(rf"""(?<![^\s"'`=,(]){prefix}{re.escape(name)}(?![\w+/-]|\.[^as])""", line.written)
    if not found or (kind == "library" and found[0] == name and re.search(r"\bcc |-o ", line.text)):
        return None
    return Location(line.location.path, line.location.line + line.written.count("\n", 0, found.start()))


def _first_spelling(lines: Sequence[MakeLine], kind: Kind, name: str) -> MakeLine | None:
    spelling = [line for line in lines if _spelled_at(line, kind, name)]
    flag = f"-l{name}" if kind == "library" else name
    return min(spelling, key=lambda line: (flag not in line.text, not line.active), default=None)


def _name_sources(project: Project, folder: str, text: str, reach: Reach, build: Build) -> None:
    """By stem, since a Makefile mostly names the objects. A list that the shell makes may hold any source."""
    stems = {word.rpartition(".")[0] or word for word in _WORD.findall(text)}
    by_shell = re.search(r"`\s*(find|ls)\b", text)
    globs = {paths.join(folder, glob) for glob in text.split() if "*" in glob and glob.endswith(SOURCES)}
    sources = [file for file in paths.beneath(project.files, folder) if file.endswith(SOURCES)]
    globbed = {file for glob in sorted(globs)[:100] for file in matching(sources, glob)}
    by_stem = grouped(sources, lambda file: paths.name_of(file).rpartition(".")[0])
    spelled = {paths.join(folder, word).rpartition(".")[0] for word in set(text.split()) if "." in word}
    for stem, files in by_stem.items():
        for file in files:
            if by_shell or file in globbed:
                build.names_source(file, reach)
            elif stem in stems:
                build.names_source(file, reach, len(files) == 1 or file.rpartition(".")[0] in spelled)


def _run_recipe(makefile: Makefile) -> str:
    recipe = [line for rule in makefile.rules if "run" in rule.targets for line in rule.recipe[1:] if line.active]
    commands = [makefile.expander.expand(line.text).lstrip("@-+ ") for line in recipe]
    commands = [command for command in commands if command and not command.startswith(("echo", "clear"))]
    return commands[0].strip() if len(commands) == 1 and not is_unknown(commands[0]) else ""
