"""What `check` and `run` share: the baseline, the reports and the exit code."""

import argparse
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from depgap.static.logins import MASK
from depgap.static.model.errors import InputError
from depgap.tracer.cli.options import policy_of
from depgap.tracer.cli.output import add_output_options, output_path, outputs_of, progress, write_outputs
from depgap.tracer.compare.audit import Audit, exit_code_of
from depgap.tracer.compare.baseline import FILE_NAME, Baseline
from depgap.tracer.compare.layers import Policy
from depgap.tracer.report.formats import FORMATS
from depgap.tracer.report.lines import Line

if TYPE_CHECKING:
    from depgap.tracer.batch.branch_point import AuditFolder, BranchPoint
    from depgap.tracer.report.placed import Placed


def add_verdict_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("baseline", f"Findings listed in {FILE_NAME} of the audited folder do not fail.")
    group.add_argument("--since", metavar="REVISION", help="fail only on what is new since this git revision")
    group.add_argument("--write-baseline", action="store_true", help="accept the present findings")
    group.add_argument("--baseline", type=output_path, metavar="FILE", help="use this file instead")
    group.add_argument("--no-baseline", action="store_true", help="count every finding")
    group = parser.add_argument_group("output")
    add_output_options(group, ("text", "json", *FORMATS))
    group.add_argument("-v", "--verbose", action="store_true", help="list every finding and every place")


def audit_and_report(options: argparse.Namespace, audit_folder: "AuditFolder") -> int:
    # Bad options are refused before the audit, which may take minutes.
    outputs_of(options)
    policy = policy_of(options)
    folder = options.path if options.path.is_dir() else options.path.parent
    file = options.baseline or folder / FILE_NAME
    branch_point = _branch_point(options)
    baseline = _baseline(options, file, policy)

    if options.write_baseline:
        # A gate would record errors as warnings, and they would come back as new.
        audits = audit_folder(options.path, options.manifest, replace(policy, gate=0))
        baseline = baseline.rewritten(audits, policy.ecosystems)
        _replace_whole(file.resolve(), baseline.text())
        progress(f"wrote {file}; findings accepted: {len(baseline.entries)}")
        if policy.allowed is not None and not options.baseline:
            progress(f"it excuses packages that are not allowed only when it is named: --baseline {file}")
    else:
        audits = audit_folder(options.path, options.manifest, policy)
        if gone := baseline.no_longer_found(audits):
            progress(f"no longer found: {gone} of the baseline's findings; --write-baseline drops them")
    audits = [baseline.apply(audit) for audit in audits]
    if branch_point:
        audits = branch_point.only_new(audits, audit_folder, policy, progress)
    _write_reports(audits, options)
    return exit_code_of(audits)


def _branch_point(options: argparse.Namespace) -> "BranchPoint | None":
    if options.since is None:
        return None
    if options.write_baseline:
        raise InputError("--since contradicts --write-baseline", "give one of the two")
    from depgap.tracer.batch.branch_point import BranchPoint

    return BranchPoint.find(options.path, options.since)


def _as_typed(options: argparse.Namespace) -> str:
    """The command line, with its secrets masked."""
    words = options.argv
    for name, value in getattr(options, "set", ()):
        words = [word.replace(f"{name}={value}", f"{name}={MASK}") for word in words]
    typed = shlex.join(["depgap", *words])
    if not options.command:
        return typed
    from depgap.tracer.rooms.redactor import Redactor
    from depgap.tracer.run.command_secrets import command_secrets

    return Redactor(phrases=command_secrets(options.command)).text(typed)


def _write_reports(audits: Sequence[Audit], options: argparse.Namespace) -> None:
    def as_text() -> Iterable[Line]:
        from depgap.tracer.report.text import report_lines

        return report_lines(audits, options.verbose, _as_typed(options))

    def as_json() -> str:
        from depgap.tracer.report.document import render_json

        return render_json(audits)

    def projects() -> "list[Placed]":
        from depgap.tracer.report.placed import place

        return place(audits)

    write_outputs(outputs_of(options), {"text": as_text, "json": as_json}, projects)


def _replace_whole(file: Path, text: str) -> None:
    """A full disk must not cost the old baseline."""
    from depgap.tracer.repair.patch import file_changes, write_changes

    write_changes(file.parent, file_changes(file.parent, {file.name: text.encode()}))


def _baseline(options: argparse.Namespace, file: Path, policy: Policy) -> Baseline:
    empty = Baseline(file.parent.resolve())
    if options.no_baseline:
        if options.baseline or options.write_baseline:
            raise InputError("--no-baseline contradicts --baseline and --write-baseline")
        return empty
    if options.write_baseline:
        if file.is_symlink() and not options.baseline:
            raise InputError(f"{file} is a link, so nothing was written", "remove it, or give --baseline FILE")
        return Baseline.read(file) if file.exists() else empty
    return Baseline.read(file) if options.baseline else Baseline.found_in(empty.folder, policy)
