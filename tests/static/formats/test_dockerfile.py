"""A Dockerfile means what it means to Docker."""

import pytest

from depgap.static.formats.dockerfile import instructions_in, stages_in


def last_stage(text):
    return stages_in(text)[-1]


def test_a_continued_instruction_passes_over_comments_and_keeps_its_lines():
    text = "from a\n\nRUN --network=none one \\ \n  # why \\\n\n  two\\\nthree\nCMD x \\"
    _, run, cmd = instructions_in(text)
    assert (run.keyword, run.text, cmd.text.strip()) == ("RUN", "one   twothree", "x")
    assert [run.line_at(run.text.index(word)) for word in ("one", "two", "three")] == [3, 6, 7]


def test_a_heredoc_holds_no_instructions():
    text = "RUN <<A cat && <<-'B' cat\nCMD no\nA\n\t# b\n\tB\nRUN echo '<<C'\nCMD yes\n"
    assert [(one.keyword, one.line_at()) for one in instructions_in(text)] == [("RUN", 1), ("RUN", 6), ("CMD", 7)]


def test_the_escape_directive_frees_the_backslash():
    stage = last_stage("# syntax=a\n# escape=`\nFROM a\nENV A=c:\\ `\n B=`$A\n")
    assert stage.environment == {"A": "c:\\", "B": "$A"}


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("ENV A one  two", "one  two"),
        ('ENV B=1 A="one \\"two\\" $PATH"', 'one "two" /bin'),
        ("ENV A='$PATH\\'one\\ two", "$PATH\\one two"),
        ("ENV B=1\nENV B=2 A=$B", "1"),
        ("ENV B=\nENV A=${B:-x}${B-y}${B+z}${B:+w}${C:-${PATH}}", "xz/bin"),
        ("ENV A=$OUTER", ""),
        ("ARG OUTER\nENV A=$OUTER", "3.12"),
        ("ENV B=env\nARG B=arg\nENV A=$B", "env"),
    ],
)
def test_the_value_of_a_variable(lines, value):
    assert last_stage(f"ARG OUTER=3.12\nFROM a\nENV PATH=/bin\n{lines}\n").environment["A"] == value


@pytest.mark.parametrize(
    ("lines", "argv"),
    [
        ("", ("old", "$PATH")),
        ("CMD ['a']", ("/bin/sh", "-c", "['a']")),
        ('SHELL ["bash", "-c"]\nCMD a $B', ("bash", "-c", "a $B")),
        ('ENTRYPOINT ["a"]', ("a",)),
        ('CMD ["b"]\nENTRYPOINT ["a"]', ("a", "b")),
    ],
)
def test_what_a_container_runs(lines, argv):
    stage = last_stage(f'FROM a AS base\nCMD ["old", \\\n "$PATH"]\nFROM base\n{lines}\n')
    assert stage.argv == argv


def test_a_stage_inherits_only_from_the_one_that_it_names():
    text = (
        "ARG V=3.12\nFROM --platform=$P python:${V}-slim AS Base\nARG HOME=/srv\nWORKDIR $HOME\n"
        "FROM node AS assets\nENV A=1\nCMD a\nFROM base\nWORKDIR app\nENV B=$HOME\n"
    )
    stage = last_stage(text)
    assert (stage.image, stage.workdir, stage.cmd) == ("python:3.12-slim", "/srv/app", ())
    assert stage.environment == {"B": "/srv"}


def test_a_value_that_doubles_on_each_line_stays_small():
    assert len(last_stage("FROM a\nENV A=x\n" + "ENV A=$A$A\n" * 60).environment["A"]) < 100_000
