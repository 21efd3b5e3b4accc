"""What the scanner finds in one file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.node.scanner.erasure import erased_imports
from depgap.static.node.sources import scan_file
from depgap.static.node.specifiers import package_of


def found(code, file="a.tsx"):
    return [(site.specifier, site.guard) for site in scan_file(file, code.encode()).sites]


@pytest.mark.parametrize("lead", ["", "work();\n"], ids=["opening", "further down"])
@pytest.mark.parametrize(
    ("code", "guard"),
    [
        ('import a, { b } from "x"', "none"),
        ("import {\n a, // it's needed\n b } from 'x';", "none"),
        ('import "x";', "none"),
        ('export * as a from "x";', "none"),
        ('import a = require("x");', "none"),
        ("const { a } = require(`x`);", "none"),
        ('await import(/* chunk: "a" */ "x");', "none"),
        ('require.resolve("x");', "none"),
        ('import.meta.resolve("x");', "none"),
        ('const load = createRequire(import.meta.url);\nload("x");', "none"),
        ('import { type A, b } from "x";', "none"),
        ('import type from "x";', "none"),
        ('import type A from "x";', "typing"),
        ('import { type A, type B as C } from "x";', "typing"),
        ('export type { A } from "x";', "typing"),
        ('let a: import("x").A;', "typing"),
        ('type A = typeof import("x");', "typing"),
        ('/** @type {import("x").A} */', "typing"),
        ('try { require("x") } catch {}', "fallback"),
        ('try { await import("x") } catch { use(other) }', "fallback"),
        ('import("x").catch(() => null);', "fallback"),
        ('try { require("x") } catch (e) { if (e.code !== "MODULE_NOT_FOUND") throw e }', "fallback"),
        ('try { require("x") } catch { throw new Error("install x") }', "raises"),
        ('try { require("x") } finally { end() }', "none"),
        ('try { import("x") } catch {}', "none"),
        ('try { f = () => require("x") } catch {}', "none"),
        ('try { first() } catch { require("x") }', "none"),
        ('process.platform === "win32" && require("x");', "branch"),
        ('try { a = require("x"); a.b() } catch { console.error("no cache, using memory") }', "fallback"),
        ('use(globalThis.fetch ?? require("x"));', "branch"),
        ('use(globalThis.client ?? require("x"));', "none"),
        ('let has; try { require(y); has = true } catch {}\nif (has) require("x");', "choice"),
        ('const OK = (() => { try { return require(y) } catch {} })();\nif (on && OK) require("x");', "choice"),
        ('function has(y) { try { return require.resolve(y) } catch {} }\nif (has("x")) require("x");', "choice"),
        ('try { y = require(name) } catch {}\nfunction f() { if (!y) return; require("x") }', "choice"),
        ('if (exists("node_modules/x")) require("x");', "choice"),
        ('let has; try { require(y); has = true } catch {}\nif (other) require("x");', "none"),
        ('let has; try { work(); has = true } catch {}\nif (has) require("x");', "none"),
    ],
)
def test_form(lead, code, guard):
    assert found(lead + code) == [("x", guard)]


@pytest.mark.parametrize(
    "code",
    [
        '// require("x")',
        '/*\nimport a from "x"\n*/',
        'const a = `\nimport a from "x"\n`;',
        "const a = /require('x')/;",
        'const a = <p>a letter from "x"</p>;',
        'loader.require("x");',
        'Array.from("x");',
        '/** Call import("x") first. */',
    ],
)
def test_what_only_looks_like_an_import(code):
    assert found(code) == []


@pytest.mark.parametrize(
    ("condition", "in_development"),
    [
        ('process.env.NODE_ENV !== "production"', True),
        ('process.env.NODE_ENV === "development"', True),
        ("!isProd", True),
        ("import.meta.env.DEV", True),
        ('process.env.NODE_ENV === "production"', False),
        ("!isDev", False),
    ],
)
def test_development_branch(condition, in_development):
    sites = scan_file("a.js", f'if ({condition}) require("x"); else require("y");'.encode()).sites
    assert [site.development for site in sites] == [in_development, not in_development]


def test_computed_names():
    sites = scan_file("a.js", b"f(require('x/locale/' + a), import(`plugin-${b}`))").sites
    assert [(package_of(site.specifier), site.form) for site in sites] == [("x", "import"), ("plugin-", "stem")]


@pytest.mark.parametrize(
    ("use", "dropped"),
    [("let a: A;", True), ("let a: A.B<typeof A>;", True), ("new A();", False), ("class B extends A {}", False)],
)
def test_typescript_drops_an_import_of_types(use, dropped):
    assert ("x" in erased_imports(scan_file("a.ts", f'import {{ Z as A }} from "x";\n{use}'.encode()))) is dropped


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("a.svelte", '<!-- <script>import "y"</script> -->\n<script generics="T extends A<B>">\nimport "x"</script>'),
        ("a.astro", '---\n\nimport "x"\n---\n<p>import "y"</p>'),
        ("a.html", '<script>require("y")</script>\n<script type="module">\nimport "x"</script>'),
        ("a.scss", '// @import "y";\n/* @use "z"; */\n@use "x" as a;'),
        ("a.css", "\n\n@import url(x);"),
        ("a.mdx", '```import "y"```\n\nimport A from "x"\n```\nimport "z"\n```'),
    ],
)
def test_embedded_code_keeps_its_line(file, code):
    assert [(site.specifier, site.line) for site in scan_file(file, code.encode()).sites] == [("x", 3)]


PIECES = ["import ", "from ", "require(", "'x'", '"', "`", "${", "{", "}", ")", "/*", "*/", "//", "\n", "try", "é", "<"]
PIECES += ["<script>", "</script>", "<style>", "@use ", "catch", "type ", "\\", "if(", "&&"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["a.js", "a.ts", "a.vue", "a.scss", "a.mdx"]))
def test_any_text_gives_sites_on_the_lines_that_hold_them(code, file):
    for site in scan_file(file, code.encode()).sites:
        assert 1 <= site.line <= code.count("\n") + 1
        if file.endswith(".js"):
            assert site.specifier in code.split("\n")[site.line - 1]
