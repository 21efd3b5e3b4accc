"""`depgap diff`"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from depgap.static.model.errors import InputError
from depgap.tracer.batch.comparison import Side, compare
from depgap.tracer.batch.formats import differences
from depgap.tracer.batch.formats.tables import markdown
from depgap.tracer.batch.git import Remote
from depgap.tracer.batch.sides import revision_of, side_of, stored_sides
from depgap.tracer.batch.store import open_store
from depgap.tracer.batch.targets import AuditOptions
from depgap.tracer.cli.options import add_policy_options, ecosystems_of, policy_of
from depgap.tracer.cli.output import Renderers, add_output_options, outputs_of, progress, write_outputs
from depgap.tracer.cli.room_options import add_room_options, request_of
from depgap.tracer.compare.audit import CLEAN, FAILED, INCOMPLETE


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap diff [options] [OLD [NEW]] [-- COMMAND...]"
    sides = "a git revision, a folder, a JSON report, or with --store a run"
    parser.add_argument("old", nargs="?", metavar="OLD", help=f"{sides} (default: HEAD, or the run before NEW)")
    parser.add_argument("new", nargs="?", metavar="NEW", help="the same (default: the work tree, or the latest run)")
    parser.add_argument(
        "--path", type=Path, default=Path(), metavar="PATH", help="the project's folder, for revisions (default: .)"
    )
    parser.add_argument("--store", type=Path, metavar="FILE", help="compare two runs of this store")
    parser.add_argument("--project", metavar="NAME", help="only this project")
    group = parser.add_argument_group("verdict")
    group.add_argument("--manifest", metavar="FILE", help="judge this manifest of the project, and no other")
    add_policy_options(group)
    group.add_argument("--run", action="store_true", help="install and run both sides in a clean room")
    add_room_options(parser)
    group = parser.add_argument_group("output")
    add_output_options(group, ("text", "json", "csv", "markdown"))
    group.add_argument("-v", "--verbose", action="store_true", help="list each layer in full")
    parser.epilog = """\
examples:
  depgap diff                              the work tree against HEAD
  depgap diff main feature --run           two revisions, each installed and run
  depgap diff monday.json tuesday.json     two reports of `check` or `run`
  depgap diff --store nightly.db 3 7       two runs of a batch

Exits 1 when NEW has a problem that OLD lacks.
"""


def execute(options: argparse.Namespace) -> int:
    outputs = outputs_of(options, options.store)
    (old_name, old), (new_name, new) = _sides(options)
    if options.project:
        old, new = ({key: one for key, one in side.items() if key[0] == options.project} for side in (old, new))
        if not old and not new:
            raise InputError(f"neither side has a project named {options.project}")
    if wanted := ecosystems_of(options):  # a side that could not be read has no ecosystem, and stays
        old, new = ({key: one for key, one in side.items() if key[1] in (*wanted, "")} for side in (old, new))
        if not old and not new:
            raise InputError(f"neither side has a {' or '.join(wanted)} project", "change or leave out --ecosystem")
    comparisons = compare(old, new)
    told = (comparisons, old_name, new_name)
    own: Renderers = {
        "text": lambda: differences.lines(*told, options.verbose),
        "markdown": lambda: markdown(differences.tables(*told, options.verbose)),
        "json": lambda: differences.render_json(*told),
        "csv": lambda: differences.render_csv(comparisons),
    }
    write_outputs(outputs, own)
    if any(comparison.new_problems for comparison in comparisons):
        return FAILED
    return INCOMPLETE if any(document["outcome"] == "incomplete" for document in new.values()) else CLEAN


def _sides(options: argparse.Namespace) -> Iterable[tuple[str, Side]]:
    if options.store:
        if not all(text is None or text.isdecimal() for text in (options.old, options.new)):
            raise InputError("with --store, OLD and NEW are the numbers of runs", "--project picks one project.")
        with open_store(options.store) as store:
            return stored_sides(store, *(text and int(text) for text in (options.old, options.new)))
    if not options.path.is_dir():
        raise InputError(f"no such folder: {options.path}", "Check --path.")
    request = request_of(options) if options.run or options.command else None
    terms = AuditOptions(request, policy_of(options), options.room, options.manifest)
    old, new = options.old or "HEAD", options.new
    if new is None and ".." in old and "..." not in old and not Path(old).exists():
        old, new = (name or "HEAD" for name in old.split("..", 1))
    sources = [_source(old, options.path), _source(new, options.path) if new else options.path]
    before, after = (side_of(source, terms, progress) for source in sources)
    unread = [one for one in (*before.values(), *after.values()) if one["layers"]["claimed"] is None]
    if unread and len(unread) == len(before) + len(after):
        raise InputError(f"neither side can be audited: {unread[-1]['findings'][0]['message']}")
    return [(old, before), (new or "the work tree", after)]


def _source(text: str, project: Path) -> Path | Remote:
    """A revision comes first, since a branch often shares its name with a folder; `./NAME` is the folder."""
    if revision := revision_of(project, text):
        return revision
    if not Path(text).exists():
        raise InputError(f"{text} is no file, no folder and no revision of a git repository at {project}")
    return Path(text)
