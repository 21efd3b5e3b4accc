"""The XML, INI and YAML parsers say where each value stands."""

from depgap.static.formats.ini_file import parse_ini
from depgap.static.formats.spans import Span
from depgap.static.formats.xml_file import parse_xml
from depgap.static.formats.yaml_file import member, parse_yaml, span_of


def test_an_element_is_placed_in_characters():
    text = "<a><!-- é <b> --><b c='>'>é&amp;</b ><d/></a>"
    full, empty = parse_xml(text, "pom.xml").children
    assert text[full.start : full.end] == "<b c='>'>é&amp;</b >"
    assert text[full.inner_start : full.inner_end] == "é&amp;"
    assert text[empty.start : empty.end] == "<d/>"


def test_each_line_of_an_ini_value_has_its_own_place():
    text = "[a]\nx = six\n[b]\nKey =\n  six  \n\n  # six\n  six\n"
    lines = parse_ini("setup.cfg", text)["b"]["key"]
    assert [(line.line, line.text) for line in lines] == [(4, ""), (5, "six"), (8, "six")]
    assert [text[slice(*line.span)] for line in lines] == ["", "six", "six"]


def test_a_yaml_block_ends_at_its_last_value():
    assert span_of(member(parse_yaml("a.yml", "a:\n- b\n# c\nd: e\n"), "a")[1]) == Span(3, 6)


def test_a_yaml_block_that_holds_itself_has_a_span():
    assert span_of(parse_yaml("a.yml", "&a\n- *a\n")).start == 0
