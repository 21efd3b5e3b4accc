"""The HTML page, in a real browser."""

import shutil

import pytest
from batch.helpers import MARKUP, document, record
from in_process import call

pytestmark = pytest.mark.browser

WEB = {"flask": "3.0", "jinja2": "3.1", "click": "8.1"}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def open_page(browser, tmp_path):
    page, trouble = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: "/page.html" in request.url or trouble.append(request.url))

    def open_page(store, *flags, at=""):
        assert call("report", "--store", store, "--output", tmp_path / "page.html", *flags)[0] == 0
        page.goto((tmp_path / "page.html").as_uri() + at)
        return page

    yield open_page
    page.close()
    assert trouble == []


def test_the_page_charts_sorts_filters_and_opens_a_project(store, open_page):
    many = {f"b/p_{number}": document() for number in range(60)}
    record(store, {"a/web": document(), **many})
    record(store, {"a/web": document("missing-dependency", ["flask"], WEB, ["pyyaml"], ["flask", "jinja2"]), **many})
    page = open_page(store)
    names = page.locator("#projects tbody .link")

    assert page.inner_text("#changes h2") == "Newly broken since run 1: 1"
    assert page.locator("#trend rect").count() == 3
    assert page.locator("#outcomes .stack").count() == 2
    page.select_option("[name=by]", "task")
    assert page.locator("#outcomes .stack").count() == 61
    claimed, installed, loaded = (bar.bounding_box()["width"] for bar in page.locator(".layers i").all()[:3])
    assert 0 < claimed < loaded < installed

    assert (names.count(), names.all_inner_texts()[2:4]) == (50, ["b/p_1", "b/p_2"])
    page.click("#more")
    assert names.count() == 61
    page.click("#projects th button:text-is('project')", click_count=2)
    assert names.first.inner_text() == "b/p_59"
    page.click("#projects th button:text-is('installed')")
    assert names.first.inner_text() == "a/web"
    page.fill("[name=q]", "PyYAML agent=a")
    assert names.all_inner_texts() == ["a/web"]

    names.first.click()
    assert "imported as pyyaml" in page.inner_text("dialog table")
    kinds = {
        node.get_attribute("class"): node.locator("text").text_content() for node in page.locator(".graph g").all()
    }
    assert kinds == {"": "(project)", "runtime": "jinja2 3.1", "missing": "pyyaml", "installed": "click 8.1"}
    assert page.locator(".graph path").count() == 4

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light


def test_the_page_shows_markup_as_text(hostile, open_page):
    page = open_page(hostile)
    page.locator("#changes .link").first.click()
    assert page.inner_text("dialog pre") == MARKUP[:-5] + "\\u202e"
    assert page.inner_text("dialog h2").startswith("</script><img")
    assert page.locator("img").count() == 0


@pytest.fixture
def fleet(store):
    """Two nights of projects that have to do with sqlalchemy in different ways."""
    output = "".join(f"line {number}\n" for number in range(100))
    lacks = document("missing-dependency", ["flask"], WEB, ["sqlalchemy"], output=output)
    lacks["findings"][0]["locations"] *= 5
    attempt = {"command": "python app.py", "outcome": "needs-input", "cause": "it wants KEY", "supplied": []}
    lacks["run"] |= {"depth": "started", "attempts": [attempt, {**attempt, "supplied": ["KEY (made up)"]}]}
    idle = document(claimed=["sqlalchemy"], missing=["six"])
    idle["findings"].append({**idle["findings"][0], "code": "DG201", "kind": "phantom", "package": "sqlalchemy"})
    brings = document(claimed=["alembic"], installed={"alembic": "1", "sqlalchemy": "2"})
    brings["run"]["depth"] = "exercised"
    near = document("missing-dependency", missing=["flask-sqlalchemy"])
    night = {"a/lacks": lacks, "a/idle": idle, "ab/brings": brings, "ab/near": near}
    record(store, {**night, "a/lacks": document()})
    record(store, night)
    return store


def listed(page):
    return sorted(page.locator("#projects tbody .link").all_inner_texts())


def test_filters_are_exact(fleet, open_page):
    page = open_page(fleet)
    for words, names in {
        "missing sqlalchemy": ["a/lacks"],
        "unused": ["a/idle"],
        "DG201 SQLAlchemy": ["a/idle"],
        "sqlalchemy": ["a/idle", "a/lacks", "ab/brings"],
        "agent=a": ["a/idle", "a/lacks"],
        "ok": ["a/idle", "ab/brings"],
        "nea": ["ab/near"],
    }.items():
        page.fill("[name=q]", words)
        assert listed(page) == names, words
    for name, value, names in (
        ("kind", "phantom", ["a/idle"]),
        ("outcome", "missing-dependency", ["a/lacks", "ab/near"]),
        ("depth", "exercised", ["ab/brings"]),
        ("label.agent", "a", ["a/idle", "a/lacks"]),
    ):
        page.click("#clear")
        page.select_option(f"[name='{name}']", value)
        assert listed(page) == names, name
    page.click("#tiles button:has-text('fine')")
    assert listed(page) == ["ab/brings"]
    page.click("#clear")
    page.fill("[name=package]", "sqlalchemy")
    assert listed(page) == ["a/idle", "a/lacks", "ab/brings"]
    page.select_option("[name=kind]", "missing")
    assert listed(page) == ["a/lacks"]


def test_reload_back_and_forward_keep_the_controls_and_the_data_in_step(fleet, open_page):
    page = open_page(fleet)

    def seen():
        controls = [page.input_value(f"[name={name}]") for name in ("q", "outcome", "by")]
        return (*controls, listed(page), page.locator("#outcomes .stack").count(), page.is_visible("dialog"))

    steps = [seen()]
    for act in (
        lambda: page.locator("[name=q]").press_sequentially("agent=a"),
        lambda: page.select_option("[name=outcome]", "ok"),
        lambda: page.select_option("[name=by]", "task"),
    ):
        act()
        steps.append(seen())
    assert steps[-1] == ("agent=a", "ok", "task", ["a/idle"], 4, False)
    page.click("#projects .link")
    page.wait_for_selector("dialog[open]")
    page.reload()
    assert page.inner_text("dialog[open] h2") == "a/idle"
    for step in reversed(steps):
        page.go_back()
        assert seen() == step
    for step in steps[1:]:
        page.go_forward()
        assert seen() == step
    page.go_forward()
    page.wait_for_selector("dialog[open]")
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "project=" not in url)
    assert seen() == steps[-1]


def test_the_graph_has_arrows_pins_a_chain_and_works_from_the_keyboard(fleet, open_page):
    page = open_page(fleet, at="#project=a/lacks")
    page.click(".graph [data-name=jinja2]")
    assert page.inner_text(".chain strong") == "a/lacks → flask 3.0 → jinja2 3.1"
    heads = page.eval_on_selector_all(".graph path", "paths => paths.map(path => getComputedStyle(path).markerEnd)")
    assert [("arrow" in head) for head in heads] == [True] * 4
    page.reload()
    page.wait_for_selector(".chain strong")
    assert page.locator(".graph path.chained").count() == 2

    page.fill(".find input", "SQL")
    assert page.locator(".graph .faded").count() == 3
    page.keyboard.press("Enter")
    assert page.inner_text(".chain strong") == "a/lacks → sqlalchemy"
    for key in ("Tab", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text(".chain strong") == "a/lacks → flask 3.0 → click 8.1"


def test_depth_attempts_output_long_lists_and_chart_values(fleet, open_page):
    page = open_page(fleet)
    assert page.inner_text("#projects tr:has-text('a/lacks') [data-label=depth]") == "started\n2 attempts"
    page.locator("#charts summary").first.press("Enter")
    assert page.locator("#outcome-values tbody tr").all_inner_texts() == ["a\t1\t1\t2", "ab\t1\t1\t2"]
    page.locator("#charts summary").last.press("Enter")
    assert page.locator("#trend-values tbody tr").last.inner_text().endswith("\t3\t1\t4")

    page.click("#changes .link")
    assert page.inner_text("[data-fact=depth]").startswith("started")
    assert page.locator("dialog td[data-label=supplied]").all_inner_texts() == ["nothing", "KEY (made up)"]
    above, below = page.eval_on_selector("pre", "e => [e.scrollTop, e.scrollHeight - e.scrollTop - e.clientHeight]")
    assert above > 1 >= below
    page.click("dialog button:text-is('and 2 more')")
    assert page.inner_text("dialog td[data-label=where]").count("a.py:4") == 5


def test_a_selection_or_a_pool_says_so(fleet, open_page):
    assert open_page(fleet).inner_text("#scope") == ""
    page = open_page(fleet, "--where", "agent=a", "--all-runs")
    assert page.inner_text("#scope") == (
        "Only projects with agent=a (--where). The figures pool 4 results of 2 runs (--all-runs)."
    )
    page.click("#projects tr:has([data-label=run]:text-is('1')) .link:text-is('a/lacks')")
    assert page.inner_text("[data-fact=outcome]") == "ok"


def test_on_a_phone_the_cause_and_the_fix_are_in_view(fleet, open_page):
    page = open_page(fleet)
    page.set_viewport_size({"width": 390, "height": 700})

    def in_view(selector):
        box = page.locator(selector).first.bounding_box()
        return box["x"] >= 0 and box["x"] + box["width"] <= 390 and box["y"] + box["height"] <= 700

    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert in_view("#changes td[data-label='what changed']")
    assert in_view("#changes td[data-label=next]")
    page.locator("#projects .next").first.scroll_into_view_if_needed()
    assert in_view("#projects td.wide")
    page.click("#changes .link")
    assert page.inner_text("[data-fact=next]") == "add sqlalchemy to requirements.txt"
    assert in_view("[data-fact=cause]")
    assert in_view("[data-fact=next]")
