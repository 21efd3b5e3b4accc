"""The rules of the comparison, on records alone: no file is read and nothing runs."""

from dataclasses import replace
from pathlib import Path

import pytest

from depgap.static.model.findings import UNREADABLE, Finding
from depgap.static.model.project import Analysis, Ignore, Project, Settings, Tree
from depgap.static.model.records import Claim, Implied, Import, Location, Mention, Package, Requirement
from depgap.tracer.compare.layers import Policy, compare_layers, with_difference, with_stale_ignores
from depgap.tracer.trace.observation import PROJECT, Load, MissingPackage, Observation, Verdict, undecided

pytestmark = pytest.mark.usefixtures("toy")

IN_MANIFEST, IN_SOURCE = Location("shelf.txt", 1), Location("main.toy", 1)


def claim(name, scope="runtime", **fields):
    return Claim(name, scope, IN_MANIFEST, **fields)


def use(name, **fields):
    return Import(name, IN_SOURCE, "missing", name, **fields)


def package(name, *requires, **fields):
    return replace(Package(name, "table", modules=(name,), requires=tuple(map(Requirement, requires))), **fields)


def analysis(*records, settings=None, shipped=True, **fields):
    """Of claims, imports, mentions and packages. A claimed package that is not given requires nothing."""
    claims, imports, mentions, described = (
        tuple(one for one in records if isinstance(one, kind)) for kind in (Claim, Import, Mention, Package)
    )
    packages = {one.name: one for one in (*(package(claim.name) for claim in claims), *described)}
    project = Project(Tree(Path("/absent"), ()), ".", "toy", ("shelf.txt",), (), settings or Settings(), shipped)
    return Analysis(project, claims, imports, mentions, packages, **fields)


def ran(*loaded, installed=(), verdict=None):
    runtime = tuple(Load(name, ("import",), (PROJECT,)) for name in loaded)
    return Observation(verdict or Verdict("ok"), installed=tuple(map(package, installed or loaded)), runtime=runtime)


def findings(of, observation=None, **policy):
    audit = compare_layers(of, Policy(**policy), observation)
    return [f"{one.severity} {one.rule.code} {one.package}" for one in audit.findings if one.package]


CASES = {
    "a declared import is right": ([claim("a"), use("a")], []),
    "an undeclared import is missing": ([use("a")], ["error DG101 a"]),
    "two imports are one finding, the graver": ([use("a", guard="typing"), use("a")], ["error DG101 a"]),
    "what only a dependency brings in works by luck": (
        [claim("a"), package("a", "b"), use("a"), use("b")],
        ["error DG102 b"],
    ),
    "a package that brings in its own imported part is not phantom": (
        [claim("a"), package("a", "a-core"), use("a-core")],
        ["error DG102 a-core", "note DG202 a"],
    ),
    "a development package is not enough for shipped code": ([claim("a", "dev"), use("a")], ["error DG103 a"]),
    "a development package is enough for tests": ([claim("a", "dev"), use("a", shipped=False)], []),
    "an extra is enough for shipped code": ([claim("a", "extra"), use("a")], []),
    "an import with a fallback needs no claim": ([use("a", guard="fallback")], []),
    "an import on some platforms is a warning": ([use("a", guard="branch")], ["warning DG101 a"]),
    "an import outside shipped code is a warning": ([use("a", shipped=False)], ["warning DG101 a"]),
    "a metapackage declares its contents": ([claim("a"), package("a", "b", modules=()), use("b")], []),
    "an unused claim is phantom": ([claim("a")], ["error DG201 a"]),
    "a command is use": ([claim("a"), Mention("a", "command", IN_SOURCE)], []),
    "a pin of what a used package requires is use": ([claim("a"), claim("b"), package("a", "b"), use("a")], []),
    "a plug-in is in use with its host": ([claim("a"), claim("b"), package("b", serves=("a",)), use("a")], []),
    "a bare string leaves it unconfirmed": ([claim("a"), Mention("a", "string", IN_SOURCE)], ["note DG202 a"]),
    "unknown import names leave it unconfirmed": ([claim("a"), package("a", modules=None)], ["note DG202 a"]),
    "a backend of a used package is unconfirmed": (
        [claim("a"), claim("b"), package("a", backends=("b",)), use("a")],
        ["note DG202 b"],
    ),
    "what an unconfirmed package requires is unconfirmed too": (
        [claim("a"), claim("b"), package("a", "b", modules=None)],
        ["note DG202 a", "note DG202 b"],
    ),
}


@pytest.mark.parametrize(("records", "expected"), CASES.values(), ids=CASES)
def test_claims_against_source(records, expected):
    assert findings(analysis(*records)) == expected


def test_unread_source_leaves_no_phantom_and_makes_the_audit_incomplete():
    partly_read = analysis(
        claim("a"),
        findings=(Finding(UNREADABLE, "warning", "too large", None, (Location("big.toy"),), makes_incomplete=True),),
    )
    assert findings(partly_read) == ["note DG202 a"]
    assert compare_layers(partly_read, Policy()).exit_code == 3


def test_a_computed_manifest_leaves_nothing_missing():
    assert findings(analysis(use("a"), claims_complete=False)) == ["note DG402 a"]


def test_an_unused_development_package_counts_only_when_strict():
    assert findings(analysis(claim("a", "dev"))) == []
    assert findings(analysis(claim("a", "dev")), strict=True) == ["warning DG201 a"]


def test_the_gate_tolerates_up_to_its_number_and_the_callers_outranks_the_projects():
    two = analysis(use("a"), use("b"), settings=Settings(gate=2))
    assert findings(two) == ["warning DG101 a", "warning DG101 b"]
    assert findings(two, gate=1) == ["error DG101 a", "error DG101 b"]


def test_a_project_that_is_not_shipped_has_no_error():
    assert findings(analysis(use("a"), shipped=False)) == ["warning DG101 a"]


def test_a_projects_ignore_cannot_excuse_what_the_caller_does_not_allow():
    ignoring = analysis(claim("a"), use("a"), ignores=(Ignore(IN_MANIFEST, "a"),))
    assert findings(ignoring, allowed=("b*",)) == ["error DG501 a"]


def test_an_ignore_is_stale_only_when_it_matches_in_no_project():
    settings = Settings(ignores=(Ignore(IN_MANIFEST, "a"), Ignore(IN_MANIFEST, "b")))
    audits = [compare_layers(analysis(*records, settings=settings), Policy()) for records in ([], [use("a")])]
    stale = [(one.rule.code, one.package) for audit in with_stale_ignores(audits) for one in audit.findings]
    assert stale == [("DG403", "b")]


def test_a_load_is_use_and_an_import_that_did_not_load_is_use_too():
    assert findings(analysis(claim("a"), claim("b"), use("b")), ran("a")) == []


def test_the_difference_says_which_side_alone_showed_a_package():
    source = analysis(claim("cleared"), use("unreached"))
    stopped = Verdict("missing-dependency", missing_packages=(MissingPackage("computed", "computed"),))
    observed = compare_layers(source, Policy(), ran("cleared", verdict=stopped))
    found = with_difference(observed, compare_layers(source, Policy())).difference
    assert (found.source_only, found.run_only, found.cleared) == (("unreached",), ("computed",), ("cleared",))


def test_the_layers_and_metrics_of_a_run():
    source = analysis(claim("a"), claim("b"), use("a"), use("x"))
    audit = compare_layers(source, Policy(), ran("a", "c", "d", installed="abcde"))
    metrics = audit.metrics
    assert (audit.hidden, audit.bloat) == (("c", "d"), ("b", "e"))
    assert (metrics.gap, metrics.coverage, metrics.precision, metrics.recall) == (1, 0.5, 0.5, 0.3333)
    assert (metrics.f1, metrics.inflation, metrics.runtime_multiplier) == (0.4, 2.5, 1.5)


@pytest.mark.parametrize(
    ("records", "verdict", "code"),
    [
        ([], Verdict("serving"), 0),
        ([], Verdict("code-error"), 1),
        ([], undecided("needs-input", "it wants a file"), 3),
        ([use("a")], undecided("needs-input", "it wants a file"), 1),
    ],
)
def test_a_fault_outranks_an_undecided_run_in_the_exit_code(records, verdict, code):
    assert compare_layers(analysis(*records), Policy(), ran(verdict=verdict)).exit_code == code


def implied(*packages, **fields):
    return (Implied(packages, IN_SOURCE, "host needs it for export", **fields),)


@pytest.mark.parametrize(
    ("records", "needs", "expected"),
    [
        ([], implied("a", "b"), ["error DG101 a"]),
        ([claim("b")], implied("a", "b"), []),
        ([claim("c"), package("c", "b"), use("c")], implied("a", "b"), []),
        ([claim("b", "dev")], implied("a", "b"), ["error DG103 b"]),
        ([claim("a", "dev")], implied("a", shipped=False), []),
        ([claim("a", "dev")], implied("a", guard="debug"), []),
        ([claim("a", "extra")], implied("a"), []),
        ([], implied("a", doubt="the environment may choose another"), ["warning DG101 a"]),
        ([], implied("a", guard="fallback"), []),
        ([claim("a")], implied("a", guard="fallback"), []),
    ],
)
def test_a_need_without_an_import_is_read_both_ways(records, needs, expected):
    assert findings(analysis(*records, implied=needs)) == expected


def test_an_implied_need_gives_its_reason_and_what_to_declare():
    (finding,) = compare_layers(analysis(implied=implied("a", declare="host[export]")), Policy()).findings
    assert (finding.message, finding.hint) == ("host needs it for export", "add host[export] to shelf.txt")


def test_the_api_of_a_declared_framework_fails_only_a_strict_audit():
    of = analysis(claim("a"), package("a", "b"), use("a"), use("b"), framework_api={"b": "a"})
    assert findings(of) == ["warning DG102 b"]
    assert [compare_layers(of, Policy(strict=strict)).exit_code for strict in (False, True)] == [0, 1]


def test_a_development_package_is_enough_in_a_debugging_mode():
    assert findings(analysis(claim("a", "dev"), use("a", guard="debug"))) == []
    assert findings(analysis(use("a", guard="debug"))) == ["warning DG101 a"]
