"""What every step of an audit is held to: the secrets to mask in its output, and the hosts that it may reach."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from depgap.static.knowledge.tables import Lookup
from depgap.static.logins import URL, url_secrets, without_login
from depgap.static.model.project import Project
from depgap.static.model.registry import descriptors
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.rooms.redactor import Redactor
from depgap.tracer.rooms.step import Step
from depgap.tracer.run.command_secrets import command_secrets
from depgap.tracer.trace.observation import Observation, Verdict

_INDEX_OPTION = re.compile(rf"(?:index[-_]url|find-links|(?<!\S)-[if])[\s=\"'\[]+({URL})")
_NO_TELEMETRY = Lookup("knowledge/telemetry", "switches")


@dataclass(frozen=True, slots=True)
class Safeguards:
    redactor: Redactor
    allowed_hosts: tuple[str, ...]  # the caller's; a project's files add none

    @classmethod
    def of(cls, request: Request, project: Project) -> "Safeguards":
        urls, secrets = _callers_registries()
        manifests = (text_or_nothing(project.tree.root, path) for path in project.manifests)
        named_by_project = [url for text in manifests for url in _INDEX_OPTION.findall(text)]
        secrets = secrets.union(*map(url_secrets, (*urls, *named_by_project)))
        secrets.update(value for _, value in request.variables)
        phrases = command_secrets(project.settings.command) | command_secrets(request.command)
        return cls(Redactor(secrets, phrases), (*request.allowed_hosts, *filter(None, map(_host_of, urls))))

    def on_step(self, step: Step) -> Step:
        defaults = map(_host_of, _default_registries()) if step.network == "outbound" else ()
        switches = {name: value for name, (value,) in _NO_TELEMETRY.items()}
        hosts, environment = (*self.allowed_hosts, *defaults), {**switches, **step.environment}
        return replace(step, redactor=self.redactor, allowed_hosts=hosts, environment=environment)

    def on_observation(self, observation: Observation) -> Observation:
        """Its output is masked already. Commands, and names that come from the trace, are not."""
        mask, entry = self.redactor.text, observation.entry
        attempts = (
            replace(one, command=mask(one.command), verdict=self._masked(one.verdict)) for one in observation.attempts
        )
        return replace(
            observation,
            verdict=self._masked(observation.verdict),
            entry=entry and replace(entry, shown=mask(entry.shown)),
            attempts=tuple(attempts),
        )

    def _masked(self, verdict: Verdict) -> Verdict:
        mask = self.redactor.text
        return replace(
            verdict,
            cause=mask(verdict.cause),
            findings=tuple(replace(finding, message=mask(finding.message)) for finding in verdict.findings),
            needs=tuple(replace(need, name=mask(need.name)) for need in verdict.needs),
        )


def _callers_registries() -> tuple[list[str], set[str]]:
    """The URLs of the registries and proxies of every ecosystem, since one's build may call another's installer."""
    urls = [value for name, value in os.environ.items() if re.fullmatch("(?i)(?!no_).*_proxy", name)]
    secrets: set[str] = set()
    for descriptor in descriptors().values():
        own_urls, own_secrets = descriptor.callers_registries()
        urls += own_urls
        secrets.update(own_secrets)
    return urls, secrets


def _default_registries() -> list[str]:
    """A company's name server may answer for these with the address of its own cache."""
    from packageurl.contrib import purl2url

    url_of: Callable[[str], list[str]] = purl2url.get_inferred_urls
    return [url for each in descriptors().values() if each.sample_purl for url in url_of(each.sample_purl)]


def _host_of(url: str) -> str:
    try:
        return urlsplit(without_login(url if "://" in url else f"any://{url}")).hostname or ""
    except ValueError:
        return ""
