"""The programs that a script's line starts."""

import pytest

from depgap.static.node.calls import calls_in


@pytest.mark.parametrize(
    ("line", "calls"),
    [
        ("tsc > log 2>&1 && node 'my app.js' # vite", [("tsc",), ("node", "my app.js")]),
        ('mocha $(glob "*.js") --bail', [("glob", "*.js"), ("mocha", "$(glob *.js)", "--bail")]),
        ('eslint "a \\"b\\"" $DIR', [("eslint", 'a "b"', "$DIR")]),
        ("tsc; echo don't", [("tsc",), ("echo", "dont\n")]),
    ],
)
def test_a_line_is_read_as_a_shell_reads_it(line, calls):
    assert [(call.program, *call.arguments) for call in calls_in(line)] == calls
