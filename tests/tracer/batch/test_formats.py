"""What a project wrote stays text in every format, and the page works in a real browser."""

import csv
import io
import re
import shutil

import pytest
from batch.helpers import document, projects_in, record
from in_process import call
from markdown_it import MarkdownIt

MARKUP = "</script><img src=x onerror=alert(1)>| [a](b) `**c**` @all \\| $script \x1b[2J\u202e"
FORMULAS = ("=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1")


@pytest.fixture
def hostile(store):
    record(store, {MARKUP[:-5]: document()})
    crash = document("code-error", [MARKUP], {MARKUP: MARKUP}, missing=[MARKUP], cause=MARKUP, output=MARKUP)
    record(store, {MARKUP[:-5]: crash} | {name: document("code-error", cause=name) for name in FORMULAS})
    return store


def report(store, name):
    code, text, errors = call("report", "--store", store, "--format", name, "--by", "agent")
    assert code == 0, errors
    assert not re.search("[\x1b\u202e]", text)
    return text


def test_terminal_and_json(hostile):
    assert "\\x1b[2J\\u202e" in report(hostile, "text")
    assert projects_in(report(hostile, "json"))[MARKUP[:-5]]["missing"] == [MARKUP]


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_of_a_spreadsheet_is_a_formula(hostile, separator):
    text = report(hostile, "csv")
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    assert len(rows) == 2 + len(FORMULAS)
    assert not [cell for row in rows for cell in row if re.match(r"\s*[=+@-]", cell)]
    assert {row["project"]: row["agent"] for row in csv.DictReader(io.StringIO(text))}["'=1+1"] == "'=1+1"


def test_markdown(hostile):
    rendered = MarkdownIt("commonmark").enable("table").render(report(hostile, "markdown"))
    assert set(re.findall(r"<(\w+)", rendered)) == {
        "h2",
        "h3",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
    }
    assert "@all" in rendered
    assert "@all" not in re.sub("<code>.*?</code>", "", rendered)


def test_markdown_refers_to_no_issue(store):
    record(store, {"app": document("code-error", cause="see GH-12")})
    assert "see `GH-12`" in report(store, "markdown")


def test_the_store_is_never_the_output(hostile):
    assert call("report", "--store", hostile, "--output", hostile)[0] == 2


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
    page.on("request", lambda request: request.url.endswith("/page.html") or trouble.append(request.url))

    def open_page(store):
        assert call("report", "--store", store, "--output", tmp_path / "page.html")[0] == 0
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


@pytest.mark.browser
def test_the_page_charts_sorts_filters_and_opens_a_project(store, open_page):
    web = {"flask": "3.0", "jinja2": "3.1", "click": "8.1"}
    many = {f"b/p_{number}": document() for number in range(60)}
    record(store, {"a/web": document(), **many})
    record(store, {"a/web": document("missing-dependency", ["flask"], web, ["pyyaml"], ["flask", "jinja2"]), **many})
    page = open_page(store)
    names = page.locator("#projects tbody .link")

    assert page.inner_text("#changes h2") == "Newly broken since run 1: 1"
    assert page.locator("#trend rect").count() == 3
    assert page.locator("#outcomes .stack").count() == 2
    page.select_option("#group", "task")
    assert page.locator("#outcomes .stack").count() == 61
    claimed, installed, loaded = (bar.bounding_box()["width"] for bar in page.locator(".layers i").all()[:3])
    assert 0 < claimed < loaded < installed

    assert (names.count(), names.all_inner_texts()[2:4]) == (50, ["b/p_1", "b/p_2"])
    page.click("#more")
    assert names.count() == 61
    page.click("#projects th button:text-is('project')")
    assert names.first.inner_text() == "b/p_59"
    page.click("#projects th button:text-is('installed')")
    assert names.first.inner_text() == "a/web"
    page.fill("#filter", "PyYAML agent=a")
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


@pytest.mark.browser
def test_the_page_shows_markup_as_text(hostile, open_page):
    page = open_page(hostile)
    page.locator("#changes .link").first.click()
    assert page.inner_text("dialog pre") == MARKUP[:-5] + "\\u001b[2J\\u202e"
    assert page.inner_text("dialog h2").startswith("</script><img")
    assert page.locator("img").count() == 0
