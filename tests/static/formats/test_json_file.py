import pytest

from depgap.static.formats.json_file import parse_jsonc


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{"a": [1, 2, /* three */], // "b": 1\n}', {"a": [1, 2]}),
        ('{"src/**/*": "http://x/*,]", "q\\"//": 1} // the end', {"src/**/*": "http://x/*,]", 'q"//': 1}),
        ("[1] /* never closed", [1]),
        ('{"a": ', None),
        ("[" * 100_000, None),
    ],
    ids=range(5),
)
def test_comments_and_trailing_commas_go_and_strings_stay(text, value):
    assert parse_jsonc(text) == value
