"""Executes each page of a Streamlit app, picks each entry of its menus and presses its buttons: `run_pages.py SCRIPT`.

Streamlit's server runs no page until a browser asks, so its own test client does that here. Errors are logged.
"""

import glob
import importlib
import json
import os
import runpy
import sys
import traceback
from typing import Any

_MOST_MENUS, _MOST_ENTRIES, _MOST_BUTTONS = 2, 8, 6
_PAGE_SECONDS = 30

# The audited project brings it.
streamlit: Any = importlib.import_module("streamlit")  # depgap: ignore[DG101]
declared: "list[Any]" = []  # the pages that the script gave to st.navigation
chosen: "list[int]" = []  # the one among them to show


def log(*event: str) -> None:
    with open("/trace/parts", "a") as file:
        print(json.dumps(event), file=file)


def steer_navigation() -> None:
    real = streamlit.navigation

    def navigation(pages: Any, **options: Any) -> Any:
        page = real(pages, **options)
        listed = [one for group in pages.values() for one in group] if isinstance(pages, dict) else list(pages)
        declared[:] = declared or listed
        if chosen and chosen[0] < len(listed):
            page = listed[chosen[0]]
            page = page if hasattr(page, "run") else streamlit.Page(page)
            page._can_be_called = True
        return page

    streamlit.navigation = navigation


def show(name: str, app: Any) -> None:
    """Runs the script once more. An app may catch an error and show it with st.error."""
    app.run()
    for error in app.exception:
        frames = "".join(f"  {frame.strip()}\n" for frame in error.stack_trace)
        log("failed", name, f"Traceback (most recent call last):\n{frames}{error.proto.type}: {error.message}"[-8000:])
    for error in app.error:
        log("failed", name, error.value[:2000])


def press_buttons(name: str, app: Any, pressed: "set[str]") -> None:
    for _ in range(_MOST_BUTTONS):
        button = next((one for one in app.button if one.id not in pressed and not one.disabled), None)
        if button is None:
            return
        pressed.add(button.id)
        button.click()
        show(name, app)


def menus(app: Any) -> "list[Any]":
    return [*app.sidebar.radio, *app.sidebar.selectbox, *app.main.radio, *app.main.selectbox]


def click_around(name: str, app: Any) -> None:
    pressed: set[str] = set()
    for number, menu in enumerate(menus(app)[:_MOST_MENUS]):
        for entry in menu.options[1:_MOST_ENTRIES]:
            menus(app)[number].set_value(entry)
            show(name, app)
            press_buttons(name, app, pressed)
        menus(app)[number].set_value(menu.options[0])
        show(name, app)
    press_buttons(name, app, pressed)


def open_page(script: str, page: "str | int") -> Any:
    client = importlib.import_module("streamlit.testing.v1").AppTest  # depgap: ignore[DG101]
    chosen[:] = [page] if isinstance(page, int) else []
    app = client.from_file(script, default_timeout=_PAGE_SECONDS)
    if isinstance(page, str) and page != script:
        if not hasattr(app, "switch_page"):
            return client.from_file(page, default_timeout=_PAGE_SECONDS)
        app.run()  # a page may count on the state that the first one sets up
        app.switch_page(page)
    return app


def visit(script: str, page: "str | int", clicking: bool) -> None:
    name = str(page)
    log("began", name)
    try:
        if not os.path.isdir(os.path.join(streamlit.__path__[0], "testing", "v1")):  # before 1.28
            runpy.run_path(name, run_name="__main__")
            return
        app = open_page(script, page)
        show(name, app)
        if clicking:
            click_around(name, app)
    except BaseException:
        if not clicking:  # the test client cannot work every widget
            log("failed", name, traceback.format_exc()[-8000:])


def main() -> None:
    script = os.path.abspath(sys.argv.pop())
    sys.path[0] = os.path.dirname(script)
    if hasattr(streamlit, "navigation"):
        steer_navigation()
    log("found", "pages", script)
    visit(script, script, False)
    files = sorted(glob.glob(os.path.join(glob.escape(sys.path[0]), "pages", "[!_]*.py")))
    pages: list[str | int] = [*range(1, len(declared))] if declared else [*files]
    for page in pages:
        log("found", "pages", str(page))
    # Every page is shown before any time goes into widgets.
    for page in pages:
        visit(script, page, False)
    for page in (script, *pages):
        visit(script, page, True)


if __name__ == "__main__":
    main()
    os._exit(0)
