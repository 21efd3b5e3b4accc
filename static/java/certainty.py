"""Whether it is certain that a module lacks the artifact of a class that it imports. If not, that is a warning."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property

from depgap.static import paths
from depgap.static.graph import reachable
from depgap.static.java import bounds, jdk, table
from depgap.static.java.catalog import closure, compile_path
from depgap.static.java.descriptor import MANIFESTS
from depgap.static.java.gradle_settings import unevaluated_logic
from depgap.static.java.module import COMPILE_ONLY, FOR_THE_RUN_ALONE, Module
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.resolve import may_replace
from depgap.static.java.source import maker_of, top_class_of, without_comments
from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Claim, Import, Package
from depgap.static.shipping import kinds_above

_FRAMEWORK_PARTS = Names("java/packages", "framework-parts")
_FRAMEWORKS = Names("java/packages", "frameworks")
_PUBLISHED = re.compile(r"(?:[a-z]{2}|com|org|net|dev|edu|info|javax|jakarta)\.(?!example|my|your|company)\w+\.")
_EXCLUSION = re.compile(r"(?s)<exclusion>.{0,500}?</exclusion>|\bexclude\b[^\n]{0,200}module[^\n]{0,200}")
_LANGUAGES = "(java|kotlin|groovy|scala)"


class JavaCertainty:
    """For `check`. A build shows the real class path, and leaves no doubt."""

    def __init__(self, build: MultiModuleBuild, claims: Sequence[Claim], packages: Mapping[str, Package]) -> None:
        self._build, self._own, self._packages = build, build.own, packages
        self._declared = {claim.name for claim in claims}
        self._claims = {claim.name: claim for claim in claims if claim.scope in ("runtime", "extra")}
        self._visible = compile_path(build, claims, packages)

    def is_hidden(self, name: str, provider: str) -> bool:
        """Whether the program has the class and its compiler has not."""
        return provider in self._supplied and not any(
            one in self._visible for one in (provider, *table.providers(name))
        )

    def doubts(self, name: str, file: str, provider: str, guessed: bool) -> Iterator[str]:
        if not self._is_compiled(file):
            yield "the build may not compile this file"
        yield from self._rivals(name, provider)
        if guessed and table.providers(name):
            yield "the class may be another artifact's"
        if guessed and not _PUBLISHED.match(name):
            yield "it is not named as libraries are, and may be a class that the project lacks"
        if provider not in self._supplied or self.is_hidden(name, provider):
            yield from self.of_the_build(provider)
            among = (*filter(self._visible.__contains__, self._supplied), *self._own.set_aside)
            yield from (f"it may come with {one}" for one in self._carriers(name, provider, among))
        elif provider not in self._build.namesakes:
            # The program behind a `provided` artifact may supply it, and a second copy could clash with that one.
            hosts = (one for one, claim in self._claims.items() if claim.group in COMPILE_ONLY)
            unknown = [one for one in hosts if one not in self._build.namesakes and one not in table.ARTIFACTS]
            yield from (f"the host behind {one} may supply it" for one in self._carriers(name, provider, unknown))
            if provider not in self._surely_supplied:
                yield "not every release or scope of it gives that to the compiler"
            manifests = (self._own.manifest, *self._own.parents)
            excluded = (found for file in manifests for found in _EXCLUSION.findall(self._build.text(file)))
            if any(provider.partition(":")[2] in text or "*" in text for text in excluded):
                yield "the build excludes it from some dependency"

    def of_the_build(self, provider: str) -> Iterator[str]:
        """Why the build may put it on the class path in a way that was not read."""
        yield from self._own.gaps
        if provider in self._own.set_aside:
            yield "it is declared in a configuration that the compiler may be given"
        for file, text in self._gradle_texts.items() if provider not in self._declared else ():
            if provider in text and re.search(rf"{re.escape(provider)}(?![\w-])", text):
                yield f"{file} names it, and may declare it in a way that is not read"

    def of_the_scope(self, provider: str, sites: Sequence[Import]) -> str:
        """Why the compiler may do without an artifact whose scope hides it."""
        for site in sites:
            is_sole = provider in self._build.namesakes or table.providers(site.module) == [provider]
            if is_sole and self._is_compiled(site.location.path) and not any(self._rivals(site.module, provider)):
                return ""
        return "the class may be another artifact's"

    def _is_compiled(self, file: str) -> bool:
        own, path = self._own, paths.relative(file, self._own.folder)
        if paths.matches(file, own.uncompiled) or own.packaging == "pom":
            return False
        if re.match(f"src/main/{_LANGUAGES}/", path) or any(paths.is_within(file, one) for one in own.source_folders):
            return True
        # A small program's source may lie anywhere. Scripts, samples and further source sets have builds of their own.
        is_laid_out = re.search(f"(^|/)src/(main/|[^/]+/{_LANGUAGES}/)", path)
        is_aside = kinds_above(path) and not self._build.project.has_only_helpers
        return file.endswith(".java") and not is_laid_out and not is_aside

    def _rivals(self, name: str, provider: str) -> Iterator[str]:
        """Why the class may be another artifact's."""
        if provider in self._build.namesakes:
            if self._build.siblings_with(top_class_of(name)) != [provider] or table.providers(name):
                yield "the class may be another artifact's"
        elif jdk.may_have(name) and not any(maker_of(one) == maker_of(provider) for one in self._claims):
            yield "some JDKs have the class"
        for one in self._claims:
            if one not in table.ARTIFACTS and one not in self._build.namesakes and may_replace(one, provider, name):
                yield f"{one} may have the class"

    def _carriers(self, name: str, provider: str, among: Iterable[str]) -> Iterator[str]:
        """What may bring it in, since not all that it brings is known."""
        for one in among:
            if modules := self._build.namesakes.get(one):
                if any(map(_may_pass_on_more, modules)):
                    yield one
            elif provider in self._build.namesakes:
                is_its_release = provider.partition(":")[2] in one.partition(":")[2]
                if is_its_release or one.startswith("project:") or maker_of(one) == maker_of(self._own.name):
                    yield one
            else:
                may_supply = bounds.may_supply(one, name, self._version_of(one, name))
                if self._may_bring(one, provider) if may_supply is None else may_supply:
                    yield one

    def _may_bring(self, name: str, provider: str) -> bool:
        """A framework's part comes only with a framework, or with another project of the build."""
        if provider not in _FRAMEWORK_PARTS:
            return provider not in bounds.RARELY_BROUGHT
        return name.startswith("project:") or name in _FRAMEWORKS or name in table.ARTIFACTS

    def _version_of(self, artifact: str, imported: str) -> str:
        claim = self._claims.get(artifact)
        if claim and not claim.spec[:1].isdecimal() and artifact.startswith(table.BOOT_GROUP):
            # Code that still has Java EE's names may be for a Spring Boot of any age.
            is_stated = self._own.boot_version[:1].isdecimal()
            return self._own.boot_version if is_stated else "1" if imported.startswith("javax.") else ""
        return claim.spec if claim else ""

    @cached_property
    def _gradle_texts(self) -> dict[str, str]:
        tree, scripts = self._build.tree, (paths.join(self._own.folder, name) for name in MANIFESTS[1:])
        texts = {file: without_comments(self._build.text(file)) for file in scripts if paths.holds(tree.files, file)}
        return texts | (unevaluated_logic(tree, self._own.root) if self._own.tool == "gradle" else {})

    @cached_property
    def _supplied(self) -> Set[str]:
        return closure(self._claims, self._packages)

    @cached_property
    def _surely_supplied(self) -> Set[str]:
        """What the compiler gets, at the versions that the build declares."""
        versions = {name: claim.spec for name, claim in self._claims.items()}

        def required(name: str) -> Sequence[str]:
            if name not in self._build.namesakes:
                return table.surely_requires(name, versions.get(name, ""))
            for claim in (one for module in self._build.namesakes[name] for one in module.claims):
                versions.setdefault(claim.name, claim.spec)
            return [need.name for need in self._packages[name].requires or ()]

        compiled_with = (name for name, claim in self._claims.items() if claim.group not in FOR_THE_RUN_ALONE)
        return reachable(compiled_with, required).keys()


def _may_pass_on_more(module: Module) -> bool:
    return not module.is_wholly_read or any(claim.scope == "extra" for claim in module.claims)
