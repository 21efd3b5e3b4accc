"""For each format, in many layouts and encodings: an edit changes the intended entry and nothing else."""

import codecs
import re
from dataclasses import dataclass, replace

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from depgap.static.debian.cmake_names import declaration_of
from depgap.static.debian.declared import system_claims
from depgap.static.model.changes import Add, AddExtra, AddSystem, Cap, Remove
from depgap.static.model.records import Location

PYTHON = ["click", "flask", "flask-cors", "numpy", "pyyaml", "tqdm"]
NODE = ["@hapi/boom", "chalk", "lodash", "lodash.get", "ms", "zod"]
JAVA = ["com.google.guava:guava", "commons-cli:commons-cli", "commons-io:commons-io", "org.jspecify:jspecify"]
DEBIAN = ["libcurl4-openssl-dev", "libfmt-dev", "libpng-dev", "libsqlite3-dev", "zlib1g-dev"]
MARKS = {"": b"", "utf-8": codecs.BOM_UTF8, "utf-16-le": codecs.BOM_UTF16_LE, "utf-16-be": codecs.BOM_UTF16_BE}


@dataclass
class Writer:
    """Writes the manifests, drawing each choice of layout."""

    draw: object
    names: list

    def pick(self, *options):
        return self.draw(st.sampled_from(options))

    def note(self):
        return self.pick("", "", "  # é, [why]", " # 'it's' \"so\"")

    def rows(self, items, margin="", notes=True):
        above = ["", "", "\n", f"{margin.strip('- ') or margin.replace('- ', '')}# a note\n"]
        return "".join(f"{self.pick(*above)}{margin}{item}{self.note() * notes}\n" for item in items)

    def brackets(self, items, pair="[]"):
        shape, indent = self.pick("line", "rows", "rows", "aligned"), self.pick("  ", "    ", "\t")
        last = self.pick("", ",") if pair != "()" else ","
        if shape == "rows":
            commas = [*[","] * (len(items) - 1), last]
            rows = self.rows([item + comma for item, comma in zip(items, commas, strict=False)], indent)
            return f"{pair[0]}\n{rows}{pair[1]}"
        between = self.pick(", ", ",") if shape == "line" else f",\n{indent}"
        return pair[0] + between.join(items) + last * bool(items) + pair[1]

    def bare(self):
        return [name + self.pick("", ">=1.0", "==1.4.2", "~=1.2", " >= 1, < 9", "[a]>=1") for name in self.names]

    def strings(self):
        quote = self.pick('"', "'")
        marker = "; os_name != 'nt'" if quote == '"' else '; os_name != "nt"'
        return [f"{quote}{text}{self.pick('', '', marker)}{quote}" for text in self.bare()]

    def pairs(self, *bounds):
        values = [*(f'"{bound}"' for bound in bounds), f'{{ version = "{bounds[1]}", extras = ["a"] }}']
        return self.rows([f"{name} = {self.pick(*values)}" for name in self.names])

    def requirements(self):
        lines = [text + self.pick("", "", " ; os_name != 'nt'", " \\\n    ; os_name != 'nt'") for text in self.bare()]
        return {"requirements.txt": self.pick("# head\n", "--pre\n") + self.rows(lines)}

    def pep621(self):
        tail = self.pick("", "\n[dependency-groups]\ndev = ['ruff']\n")
        return {"pyproject.toml": f'[project]\nname = "x"\ndependencies = {self.brackets(self.strings())}\n{tail}'}

    def poetry(self):
        head = '[tool.poetry]\nname = "x"\n\n[tool.poetry.dependencies]\npython = "^3.10"\n'
        return {"pyproject.toml": head + self.pairs("*", "^1.2", "~1.2", "1.4.2") + self.pick("", "\n[tool.ruff]\n")}

    def pipfile(self):
        return {"Pipfile": "[packages]\n" + self.pairs("*", ">=1.2", "==1.4.2") + self.pick("", "\n[dev-packages]\n")}

    def script(self):
        block = re.sub(r"(?m)^(?=.)", "# ", f"dependencies = {self.brackets(self.strings())}").replace("\n\n", "\n#\n")
        return {"run.py": f"# /// script\n{block}\n# ///\nprint('é')\n"}

    def setup_cfg(self):
        lines = self.rows(self.bare(), self.pick("  ", "\t"))
        return {
            "setup.cfg": f"[metadata]\nname = x\n[options]\ninstall_requires =\n{lines}"
            + self.pick("", "zip_safe = 0\n")
        }

    def setup_py(self):
        listed = self.brackets(self.strings(), self.pick("[]", "()"))
        call = self.pick("setup(author='é', install_requires={})\n", "NEEDS = {}\nsetup(install_requires=NEEDS)\n")
        return {"setup.py": "from setuptools import setup\n" + call.format(listed)}

    def conda(self):
        margin = self.pick("- ", "  - ")
        own = [name + self.pick("", "=1.2", ">=1.0", "=1.4.2=py_0") for name in self.names]
        pip = f"{margin}pip\n{margin}pip:\n  {margin}six\n"
        lines = self.pick(self.rows(own, margin) + pip, pip + self.rows(self.bare(), f"  {margin}"))
        return {"environment.yml": f"dependencies:\n{margin}python=3.12\n{lines}" + self.pick("", "name: x\n")}

    def package_json(self):
        unit, end, colon = self.pick(("  ", "\n", ": "), ("\t", "\n", ": "), ("", "", ":"))
        pairs = [
            f'{end}{unit * 2}"{name}"{colon}"{self.pick("^1.2.0", "~1.2.0", "1.4.2", "*")}"' for name in self.names
        ]
        section = "{" + ",".join(pairs) + (end + unit) * bool(pairs) + "}"
        return {"package.json": f'{{{end}{unit}"name"{colon}"é",{end}{unit}"dependencies"{colon}{section}{end}}}\n'}

    def pom(self):
        unit, gap = self.pick("  ", "\t"), self.pick("", "<!-- <dependency> é -->\n")
        inner = self.pick(f"\n{unit * 3}", "")
        blocks = [
            f"{gap}{unit * 2}<dependency>{inner}<groupId>{group}</groupId>{inner}<artifactId>{artifact}</artifactId>"
            f"{inner}<version>1.0</version>{inner.removesuffix(unit)}</dependency>\n"
            for group, artifact in (name.split(":") for name in self.names)
        ]
        head = f"<project>\n{unit}<groupId>g</groupId>\n{unit}<artifactId>x</artifactId>\n"
        return {"pom.xml": f"{head}{unit}<dependencies>\n{''.join(blocks)}{unit}</dependencies>\n</project>\n"}

    def cmake(self):
        declarations = [declaration_of(name) for name in self.names]
        finds = self.rows(["find_package(Threads)", *(one.commands[0] for one in declarations)])
        items = ["Threads::Threads", *(one.link for one in declarations)]
        links = self.pick(" " + " ".join(items), "\n" + self.rows(items, "  "), "\n  " + "\n  ".join(items))
        text = f"project(x C)\n{finds}add_executable(x main.c)\ntarget_link_libraries(x PRIVATE{links})\n"
        return {"CMakeLists.txt": text, "main.c": "int main(void) {}\n"}

    def apt(self):
        return {"apt.txt": "# tools\n" + self.rows(self.names), "requirements.txt": ""}


FORMATS = {
    **dict.fromkeys(["requirements", "pep621", "poetry", "pipfile", "script", "setup_cfg", "setup_py"], PYTHON),
    "conda": PYTHON,
    "package_json": NODE,
    "pom": JAVA,
    "cmake": DEBIAN,
    "apt": DEBIAN,
}


def changes_for(kind, name, is_declared):
    if kind == "apt":
        return [AddSystem(name)]
    changes = [Add(name, version="1.5.0"), Remove(name)]
    if kind not in ("pom", "cmake") and (is_declared or kind != "package_json"):
        changes.append(Cap(name, "1.8"))
    if kind not in ("pom", "cmake", "package_json", "conda") and is_declared:
        changes.append(AddExtra(name, "more"))
    return changes


def claims_in(folder, kind):
    analysis = folder.analysis()
    claims = system_claims(analysis.project) if kind == "apt" else analysis.claims
    return [replace(claim, location=Location(claim.location.path)) for claim in claims]


def is_subsequence(short, long):
    rest = iter(long)
    return all(item in rest for item in short)


def lines_without(text, name):
    """Those that do not speak of the package. A neighbour may gain or lose its comma, or take over a bracket."""
    words = [name.rpartition(":")[2]]
    if name in DEBIAN:
        words += [declaration_of(name).name, declaration_of(name).link]
    text = re.sub(r"\\\r?\n", "", text)
    text = re.sub(r"(?s)<dependency>\s*<groupId>.*?</dependency>", lambda block: re.sub(r"\s", "", block[0]), text)
    own = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, words))})(?![\w.-])")
    return [re.sub(r",(?=\s*(#|$))", "", line) for line in text.splitlines() if not own.search(line)]


@pytest.mark.parametrize("kind", FORMATS)
@seed(6)
@settings(max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_an_edit_changes_nothing_but_the_intended_entry(folder, kind, data):
    names = data.draw(st.lists(st.sampled_from(FORMATS[kind]), unique=True, max_size=4))
    writer = Writer(data.draw, sorted(names) if data.draw(st.booleans()) else names)
    files = getattr(writer, kind)()
    path = next(iter(files))
    ending = writer.pick("\n", "\r\n")
    encoding = writer.pick("", "utf-8", *(() if kind == "script" else ("utf-16-le", "utf-16-be")))
    old = writer.pick(files[path], files[path].rstrip("\n")).replace("\n", ending)
    original = MARKS[encoding] + old.encode(encoding or "utf-8")
    folder.fill({**files, path: original})
    name = writer.pick(*names, *FORMATS[kind])
    change = writer.pick(*changes_for(kind, name, name in names))

    before = claims_in(folder, kind)
    changed = folder.apply(change)
    after = claims_in(folder, kind)

    assert [one for one in after if one.name != name] == [one for one in before if one.name != name]
    own = [one for one in after if one.name == name]
    assert len(own) == (not isinstance(change, Remove))
    if isinstance(change, AddExtra):
        assert own == [replace(one, extras=(*one.extras, "more")) for one in before if one.name == name]
    if isinstance(change, Cap):
        assert re.search(r"<1\.8|<1\.3|1\.4\.2|1\.2\.\*|~1\.2", own[0].spec)
    if not changed:
        return

    assert list(changed) == [path]
    assert changed[path].startswith(MARKS[encoding])
    new = changed[path].removeprefix(MARKS[encoding]).decode(encoding or "utf-8")
    assert set(re.findall(r"\r\n|\r|\n", new)) <= {ending if "\n" in old else "\n"}
    assert new.endswith("\n") == old.endswith("\n") or isinstance(change, Remove)
    if isinstance(change, Remove):
        assert is_subsequence(new, old)
        assert is_subsequence(re.findall("# a note|<!--", old), re.findall("# a note|<!--", new))
        assert old.count("#") - new.count("#") <= (2 if kind in ("script", "cmake") else 1)
    elif name in names:
        assert lines_without(new, name) == lines_without(old, name)
    else:
        assert is_subsequence(old, new)
        if names and kind != "apt":
            assert folder.apply(Remove(name)) == {path: original}
