"""What the rest of the project says about an import that nothing in its file guards."""

import re
from functools import cached_property

from depgap.static import paths
from depgap.static.intent import HABIT, is_left_to_users, is_named_for
from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Guard
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.scanner.computed import computed_imports
from depgap.static.node.scanner.sites import Site
from depgap.static.node.sources import SCRIPTS
from depgap.static.node.specifiers import is_built_in, package_of

_DEVELOPMENT_AIDS = Names("node/packages", "development-aids")
_BUILD_FILE = re.compile(r"build|webpack|rollup|vite")
_AS_GLOBAL = re.compile(rb"""[{,]\s*['"]?([a-z@][\w@/.-]*)['"]?\s*:\s*['"](?:window\.|jQuery|[A-Z$_])[\w.$]*['"]""")


class ScriptRoles:
    def __init__(self, layout: Layout, catalog: NodeCatalog) -> None:
        self._layout, self._catalog = layout, catalog
        self._for_development = layout.manifest.strings("devDependencies")

    def guard(self, file: str, site: Site, name: str) -> Guard:
        """For a package that is no run-time dependency."""
        layout = self._layout
        if layout.manifest.is_optional_peer(name):  # npm needs no entry in peerDependencies for that
            return "choice"
        if site.deferred and name in self._for_development and name in _DEVELOPMENT_AIDS:
            return "debug"
        if not layout.is_library and name in self._from_the_page:
            return "hosted"
        is_unreached = bool(layout.shipped.reached) and file not in layout.shipped.reached
        if self._is_for_users and (site.deferred or is_unreached) and self._is_optional(file, site, name):
            return "choice"
        return "aside" if is_unreached and name in self._for_development and not self._loads_by_name else "none"

    def _is_optional(self, file: str, site: Site, name: str) -> bool:
        """Whether something shows that the authors know that users may lack the package."""
        project = self._layout.project
        if name in self._for_development:
            return True
        return name not in self._catalog.brought_in and (
            is_named_for(paths.relative(file, project.path), (name.partition("/")[0],))
            or name.partition("/")[0] in self._tried
            or (site.deferred and self._defers_by_habit)
            or is_left_to_users(project, name)
        )

    @cached_property
    def _from_the_page(self) -> set[str]:
        """What a build's settings replace with a global, as in `externals: {react: "React"}`."""
        layout = self._layout
        files = (file for file in layout.shipped.files if _BUILD_FILE.search(paths.name_of(file)))
        codes = (layout.sources[file].code for file in files)
        return {name.decode() for code in codes if b"external" in code for name in _AS_GLOBAL.findall(code)}

    @cached_property
    def _is_for_users(self) -> bool:
        layout = self._layout
        is_command = layout.manifest.is_published and bool(layout.manifest.commands)
        return layout.is_library or is_command

    @cached_property
    def _tried(self) -> set[str]:
        """The packages, or their scopes, that shipped code somewhere expects to be absent."""
        return {name.partition("/")[0] for name, site in self._sites if site.guard in ("fallback", "raises")}

    @cached_property
    def _defers_by_habit(self) -> bool:
        deferred = {name for name, site in self._sites if site.deferred}
        return len(deferred - self._layout.manifest.strings("dependencies").keys()) >= HABIT

    @cached_property
    def _sites(self) -> list[tuple[str, Site]]:
        """Where shipped code names a package."""
        layout = self._layout
        sites = (site for file in layout.shipped.files if file in layout.shipped for site in layout.sources[file].sites)
        return [(name, site) for site in sites if (name := package_of(site.specifier)) and not is_built_in(name)]

    @cached_property
    def _loads_by_name(self) -> bool:
        """Whether the program may reach files that no import names."""
        scans = (self._layout.sources[file] for file in self._layout.shipped.reached if file.endswith(SCRIPTS))
        return any(b"readdir" in scan.code or b"autoload" in scan.code or any(computed_imports(scan)) for scan in scans)
