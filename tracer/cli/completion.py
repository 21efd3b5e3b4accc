"""`depgap completion`"""

import argparse
from importlib import import_module

from depgap.tracer.cli.main import COMMANDS
from depgap.tracer.cli.output import write


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell that will read the script")
    parser.epilog = """\
examples:
  depgap completion bash > ~/.local/share/bash-completion/completions/depgap
  depgap completion zsh > ~/.zfunc/_depgap      (with ~/.zfunc in fpath)
  depgap completion fish > ~/.config/fish/completions/depgap.fish
"""


def execute(options: argparse.Namespace) -> int:
    import shtab

    parser = argparse.ArgumentParser(prog="depgap")
    parser.add_argument("--version", action="version", help="show the version and exit")
    subparsers = parser.add_subparsers()
    for name, summary in COMMANDS.items():
        command = subparsers.add_parser(name, help=summary, description=summary)
        import_module(f"depgap.tracer.cli.{name}").configure(command)
        for action in command._actions:
            if action.metavar in ("PATH", "FILE", "PATH | URL", "OLD", "NEW"):
                action.complete = shtab.FILE  # type: ignore[attr-defined]
    write(shtab.complete(parser, options.shell) + "\n")
    return 0
