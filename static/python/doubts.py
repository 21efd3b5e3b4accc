"""Says which unimported packages something could load with no import to show for it."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from depgap.static.knowledge.plugins import PluginRow, find_host
from depgap.static.knowledge.tables import Names, Patterns, Rows
from depgap.static.model.records import Location, Package
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.manifests.entry_points import host_of
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.names import table
from depgap.static.python.scanner.scan import SourceFile
from depgap.static.shipping import kinds_above


class Unpickler(NamedTuple):
    reason: str
    pattern: str  # of the call
    module: str = ""  # that the file must import


_UNPICKLERS = Rows("python/loaders", "unpicklers", Unpickler)
_NEVER_PICKLED = Names("python/loaders", "never-pickled")
_ENTRY_POINT_CALLS = Patterns("python/loaders", "entry-point-calls")
_PLUGINS = Rows("python/plugins", "plugins", PluginRow)
_PLUGIN_WORDS = Names("python/plugins", "plugin-words")


def loaded_without_import(
    unused: Collection[str], hosts: Mapping[str, Package], catalog: PythonCatalog, sources: Mapping[str, SourceFile]
) -> Iterator[tuple[str, str]]:
    """Each such package with the reason. `hosts` are the packages that may be in use."""
    code = {path: source for path, source in sources.items() if "tests" not in kinds_above(path)}
    tests = {path: source for path, source in sources.items() if path not in code}
    is_excused = cache(lambda path: path in tests and _tests_saving(tests[path].text))
    unpickles = next((at for at in _unpickling(code | tests) if not is_excused(at.path)), None)
    finders = list(_entry_point_calls(code))
    for name in unused:
        package = catalog.get(name) or Package(name, "table")
        finder = next((at for at, text in finders if _may_answer(package, text)), None)
        if reason := next(_as_plugin(package, hosts), None):
            yield name, reason
        elif finder:
            yield name, f"{finder} loads the plug-ins that are installed, and it may be one"
        elif unpickles and name not in _NEVER_PICKLED:
            yield name, f"{unpickles} loads saved objects or code, which may import it"


def _tests_saving(text: str) -> bool:
    """A test that saves objects and reads no stored file loads only what it made."""
    saves = re.search(
        r"(?:ickle|joblib|dill)\.dumps?\(|(?:torch|np|numpy)\.savez?\(|to_pickle\(|(?:save|log)_model\(", text
    )
    return bool(saves) and not re.search(r"""__file__|["'/](?:fixtures|\w*data|resources|tests?)/|datadir""", text)


def _unpickling(sources: Mapping[str, SourceFile]) -> Iterator[Location]:
    for path, source in sources.items():
        # The modules, and the names that they are imported under: `from sklearn.externals import joblib`.
        imported = {word for raw in source.imports for word in (*raw.module.split("."), *raw.names)}
        for row in _UNPICKLERS:
            if not row.module or row.module in imported:
                yield from _calls(row, path, source)


def _calls(row: Unpickler, path: str, source: SourceFile) -> Iterator[Location]:
    text = source.text
    # The function may be renamed, or handed to another, as in `map(joblib.load, paths)`.
    indirect = rf"\b{row.module}\.loads?\s*[,)]|from {row.module} import [^\n]*\bloads? as "
    if row.module and re.search(row.pattern, "load(") and (found := re.search(indirect, text)):
        yield Location.in_text(path, text, found.start())
    for found in re.finditer(row.pattern, text):
        before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        is_round_trip = _reads_back(row.module, found[0], text)
        is_only_weights = before.endswith("load_state_dict(")
        if (
            not re.search(r"(?:^|\s)#", before)
            and not (is_round_trip or is_only_weights)
            and _is_called_on(row, found[0], before, source)
        ):
            yield Location.in_text(path, text, found.start())


def _reads_back(module: str, call: str, text: str) -> bool:
    """A file that loads only what it saved, as a cache does, meets only classes that the project has imported."""
    if call == "loads(":
        return f"{module}.dumps(" in text
    read, written = ({*re.findall(rf"""\bopen\((.+?),\s*["']{mode}""", text)} for mode in ("rb", "wb"))
    # A variable may hold another path at each call.
    is_fixed = all(re.fullmatch(r"""["'].*|[A-Z_]+|self\.\w+""", path) for path in read)
    return call == "load(" and f"{module}.dump(" in text and bool(read) and read <= written and is_fixed


def _is_called_on(row: Unpickler, call: str, before: str, source: SourceFile) -> bool:
    """`json.load` in a file that imports pickle is no unpickling."""
    if not re.fullmatch(r"(?:loads?|open|decode)\(", call):
        return True
    if receiver := re.search(r"(\w*)\.$", before):
        return receiver[1] in (row.module, *re.findall(rf"\b{row.module}[\w.]* as (\w+)", source.text))
    return any(row.module in raw.module.split(".") and {call[:-1], "*"} & {*raw.names} for raw in source.imports)


def _entry_point_calls(sources: Mapping[str, SourceFile]) -> Iterator[tuple[Location, str]]:
    for path, source in sources.items():
        for row in _ENTRY_POINT_CALLS:
            if found := re.search(row.pattern, source.text):
                yield Location.in_text(path, source.text, found.start()), source.text


def _may_answer(package: Package, text: str) -> bool:
    """Whether a file that looks for plug-ins may find this package."""
    if any(group in text for group in package.entry_point_groups):
        return True
    # A well-known package is a plug-in only of the host that it is named after.
    prefix, _, rest = package.name.partition("-")
    is_named_for_it = bool(rest) and re.search(rf"""["']{re.escape(prefix)}\d*[._"']""", text) is not None
    return is_named_for_it or not table.is_well_known(package.name)


def _as_plugin(package: Package, hosts: Mapping[str, Package]) -> Iterator[str]:
    name = package.name
    if package.start_up_file:
        yield f"Python runs its {package.start_up_file} at every start"
    if found := find_host(_PLUGINS, name, hosts):
        yield f"{found[0]} may load it: {found[1]}" if found[0] else found[1]

    modules = {module: host for host in sorted(hosts) if host != name for module in hosts[host].modules or ()}
    for module in package.modules or ():
        namespace = module.rpartition(".")[0]
        for other, host in modules.items() if namespace else ():
            if f"{namespace}.".startswith((f"{other}.", f"{other}_", f"{other}ext.", f"{other}contrib.")):
                yield f"it installs into {namespace}, where {host} may look for plug-ins"
        if not _PLUGIN_WORDS.isdisjoint(re.split(r"[._]", namespace)):
            yield f"it installs into {namespace}, a namespace for plug-ins"

    first_words = {re.split(r"[-._]", word.lower())[0] for word in (*hosts.keys() - {name}, *modules)}
    for group in package.entry_point_groups:
        host = host_of(group)
        is_own = host == name.partition("-")[0] and host not in first_words and not table.is_well_known(host)
        # Any package may read a group, unless the group is named for a well-known one that is absent.
        if host in first_words or not (is_own or table.is_well_known(host) or host == normalise(name)):
            yield f"it has an entry point in {group}, through which another package may load it"

    if not _PLUGIN_WORDS.isdisjoint(name.split("-")):
        for host in sorted(hosts.keys() - {name}):
            if f"-{host}-" in f"-{name}-" or host.replace("-", "") in name.split("-"):
                yield f"it is named as a plug-in of {host}"
