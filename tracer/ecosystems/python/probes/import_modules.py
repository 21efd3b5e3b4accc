"""Imports the modules named on the command line: `import_modules.py library|sweep NAME...`.

As a library, a top-level module must import; a submodule may refuse (many belong to one platform) unless it is broken.
As a sweep, each failure is appended to a log in the hook's `fail` format, and the next module is tried.
A name may then be followed by the members to import from it, after spaces.
"""

import importlib
import json
import os
import sys
import traceback


def import_library(names: "list[str]") -> None:
    for name in names:
        is_top = not any(name.startswith(other + ".") for other in names)
        try:
            importlib.import_module(name)
        except BaseException as error:
            if is_top or isinstance(error, SyntaxError) or _lacks_foreign_name(error, name):
                raise


def _lacks_foreign_name(error: BaseException, importer: str) -> bool:
    """A name that an installed package no longer has; the standard library's vary by platform."""
    if not isinstance(error, ImportError) or not str(error).startswith("cannot import name"):
        return False
    return "/site-packages/" in (error.path or "") and (error.name or "").split(".")[0] != importer.split(".")[0]


def sweep(names: "list[str]") -> None:
    for name in names:
        module, *members = name.split()
        try:
            importlib.import_module(module)
            if members:
                exec(f"from {module} import {', '.join(members)}", {})
        except BaseException as error:
            files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
            origin = [file for file in files if "importlib" not in file and "depgap_hook" not in file][-1]
            with open("/trace/sweep", "a") as log:
                print(json.dumps(["fail", name, "", "0", str(error), origin]), file=log)


if __name__ == "__main__":
    del sys.path[0]
    mode, *modules = sys.argv[1:]
    del sys.argv[1:]
    (sweep if mode == "sweep" else import_library)(modules)
    sys.stdout.flush()
    os._exit(0)  # a thread that an import started must not hold the step open
