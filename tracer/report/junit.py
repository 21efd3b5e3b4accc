"""JUnit XML: a suite for each project and a case for each package, so that a dashboard shows when one turns red."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from depgap.tracer.compare.audit import FAILED
from depgap.tracer.report.document import Document
from depgap.tracer.report.lines import as_shown, printable, without_commands
from depgap.tracer.report.placed import Placed
from depgap.tracer.report.rules import sentence
from depgap.tracer.trace.observation import PASSED, UNDECIDED

_RUN, _MANIFEST = "(run)", "(manifest)"


def render(projects: Sequence[Placed]) -> str:
    root = Element("testsuites", name="depgap")
    for project in projects:
        suite = SubElement(root, "testsuite", name=printable(project.title))
        suite.extend(list(_cases(project)))
        _count(suite)
    _count(root)
    indent(root)
    # Jenkins and GitLab attach whatever file an [[ATTACHMENT|path]] in a case's output names.
    text = tostring(root, encoding="unicode").replace("[[ATTACHMENT", "[ [ATTACHMENT")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{without_commands(text)}\n'


def _cases(project: Placed) -> Iterator[Element]:
    document, run = project.document, project.document["run"]
    subjects: dict[str, list[Document]] = {_MANIFEST: [], **({_RUN: []} if run else {})}
    subjects |= {claim["name"]: [] for claim in document["layers"]["claimed"] if claim["scope"] == "runtime"}
    for finding in project.findings:
        is_of_run = run and (finding["code"].startswith("DG3") or not finding["locations"])
        subjects.setdefault(finding["package"] or (_RUN if is_of_run else _MANIFEST), []).append(finding)
    for subject, findings in sorted(subjects.items()):
        case = Element("testcase", classname=printable(project.title), name=printable(subject))
        if findings:
            _add_findings(case, project, findings)
        if subject == _RUN:
            _add_run(case, document["outcome"], run, failed=document["exit"] == FAILED)
        yield case


def _add_findings(case: Element, project: Placed, findings: list[Document]) -> None:
    first = project.places(findings[0])[0]
    case.set("file", printable(first.path))
    if first.line:
        case.set("line", str(first.line))
    text = "\n".join(
        f"{printable(', '.join(map(str, project.places(finding))))}: {finding['code']} {sentence(finding)}"
        for finding in findings
    )
    if failing := next(filter(project.fails, findings), None):
        SubElement(case, "failure", message=sentence(failing), type=failing["code"]).text = text
    elif unjudged := next((finding for finding in findings if finding["incomplete"]), None):
        SubElement(case, "skipped", message=sentence(unjudged)).text = text
    else:
        SubElement(case, "system-out").text = text


def _add_run(case: Element, outcome: str, run: Document, failed: bool) -> None:
    case.set("time", f"{sum(run['seconds'].values()):.2f}")
    if outcome in PASSED:
        return
    if case.find("failure") is None and case.find("skipped") is None:
        tag = "failure" if failed and outcome not in UNDECIDED else "skipped"
        case.insert(0, Element(tag, message=printable(f"{outcome}: {run['cause']}")))
    if run["output"]:
        SubElement(case, "system-err").text = "\n".join(map(printable, as_shown(run["output"]).splitlines()))


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
