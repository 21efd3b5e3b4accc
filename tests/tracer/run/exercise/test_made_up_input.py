"""Subcommands, prompts, tools, pages and cells get made-up input, and only a fault of its dependencies counts."""

import json

import pytest
from cases import audit, write_project

pytestmark = pytest.mark.room

NEEDS_HUMANIZE = "__import__('ezinamuh'[::-1])"
SUBCOMMANDS = f"""
import argparse, json, sys
parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("count").add_argument("data", type=argparse.FileType(), help="a JSON file")
commands.add_parser("load").add_argument("--backend", required=True, help="a module, e.g. dateutil")
commands.add_parser("show").add_argument("style", choices=["plain", "pretty"])
given = parser.parse_args()
if given.command == "count":
    json.load(given.data)
elif given.command == "load":
    __import__(given.backend)
elif given.style == "pretty":
    {NEEDS_HUMANIZE}
"""
MENU = f"""
import getpass
getpass.getpass()
while True:
    print("0) Quit\\n1) Weigh\\n2) Find\\n3) Report")
    choice = int(input("> "))
    if choice == 0:
        break
    try:
        choice == 1 and float(input("Kilograms: "))
        choice == 2 and print("Error: invalid command, task not found")
        choice == 3 and {NEEDS_HUMANIZE}
    except ImportError as error:
        print("Error:", error)
"""
TOOLS = """
const tools = ["echo", "own-bug", "pretty"].map((name) => ({ name, inputSchema: { required: ["text"] } }));
const work = { echo: (text) => text, "own-bug": (text) => text.map(1), pretty: () => require(["m", "s"].join("")) };
const answer = ({ method, params }) => {
  if (method !== "tools/call") return { tools };
  try {
    return { content: [{ text: work[params.name](params.arguments.text) }] };
  } catch (error) {
    return { isError: true, content: [{ text: error.stack }] };
  }
};
require("readline").createInterface(process.stdin).on("line", (line) => {
  const request = JSON.parse(line);
  if (request.id) console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, result: answer(request) }));
});
setInterval(() => {}, 60000);
"""


def run_python(tmp_path, source, *flags, requirements=""):
    return audit("run", write_project(tmp_path, {"requirements.txt": requirements, "main.py": source}), *flags)


def counts(project):
    exercise = project["run"]["exercise"]
    return exercise["unit"], exercise["total"], exercise["reached"], exercise["errors"]


def test_each_subcommand_and_choice_is_run_and_a_made_up_module_is_not_missing(tmp_path):
    project = run_python(tmp_path, SUBCOMMANDS)
    assert (project["outcome"], project["missing"]) == ("missing-dependency", ["humanize"])
    assert counts(project) == ("commands", 4, 4, 1)


@pytest.mark.parametrize("flags", [["--network"], ["--", "python", "main.py"]])
def test_no_argument_is_made_up_with_a_network_or_for_a_given_command(flags, tmp_path):
    project = run_python(tmp_path, SUBCOMMANDS, *flags)
    assert (project["missing"], project["run"]["exercise"], project["run"]["depth"]) == ([], None, "started")


def test_a_typer_command_gets_values_of_its_types_and_passes(tmp_path):
    source = """
import pathlib, typer
def main(notes: pathlib.Path = typer.Argument(..., exists=True), copies: int = typer.Option(..., min=7)):
    typer.confirm("Print?", abort=True)
typer.run(main)
"""
    project = run_python(tmp_path, source, requirements="typer\n")
    assert (project["outcome"], project["run"]["depth"], counts(project)) == ("ok", "exercised", ("commands", 1, 1, 0))


def test_each_entry_of_a_menu_is_tried_before_the_one_that_leaves(tmp_path):
    project = run_python(tmp_path, MENU)
    assert (project["outcome"], project["missing"]) == ("missing-dependency", ["humanize"])
    assert [finding["code"] for finding in project["findings"]] == ["DG101"]


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ("while True:\n    print(input('Say: '))\n", "ok"),
        ("{'tea': 1}[input('Drink: ')]\n", "needs-input"),
        ("__import__(input('Plug-in: '))\n", "needs-input"),
    ],
)
def test_made_up_answers_never_make_a_program_fail(source, outcome, tmp_path):
    project = run_python(tmp_path, source)
    assert (project["outcome"], project["missing"]) == (outcome, [])


@pytest.mark.parametrize(
    ("flags", "outcome", "missing"), [([], "missing-dependency", ["ms"]), (["--as-given"], "serving", [])]
)
def test_an_mcp_server_is_greeted_and_its_tools_are_called(flags, outcome, missing, tmp_path):
    project = audit("run", write_project(tmp_path, {"package.json": "{}", "server.js": TOOLS}), *flags)
    assert (project["outcome"], project["missing"]) == (outcome, missing)
    assert flags or counts(project) == ("tools", 3, 3, 1)


def test_each_page_of_a_streamlit_app_is_executed_and_its_buttons_are_pressed(tmp_path):
    source = f"""
import streamlit as st
def home(): st.title("Home")
def broken(): 1 / 0
def report(): st.button("Make") and {NEEDS_HUMANIZE}
st.navigation([st.Page(home), st.Page(broken), st.Page(report)]).run()
"""
    project = run_python(tmp_path, source, requirements="streamlit\n")
    assert (project["outcome"], project["missing"]) == ("missing-dependency", ["humanize"])
    assert counts(project) == ("pages", 3, 3, 1)


def test_a_notebooks_magics_and_shell_lines_are_not_blamed(tmp_path):
    sources = [
        "!pip install idna\n%matplotlib inline\nimport helper",
        "%%time\ndisplay(helper.VALUE)",
        "%%bash\nffmpeg -version",
        "%%writefile written.py\nVALUE = 2",
        "import written",
        "from IPython.display import HTML",
        "import asyncio\nawait asyncio.sleep(0)",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": source.splitlines(True)} for source in sources]}
    files = {"requirements.txt": "", "work/a.ipynb": json.dumps(notebook, indent=1), "work/helper.py": "VALUE = 1\n"}
    project = audit("run", write_project(tmp_path, files))
    assert (project["outcome"], project["findings"], counts(project)) == ("ok", [], ("cells", 5, 5, 1))
