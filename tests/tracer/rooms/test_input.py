"""A dialogue types into a step's stdin, which may be a terminal."""

import pytest

from depgap.tracer.rooms.step import Limits

pytestmark = pytest.mark.room


def test_a_step_on_a_terminal_gets_its_answer_and_keeps_its_status(run):
    def dialogue(console):
        assert console.wait(60, lambda: b"Name? " in console.unread)
        console.type(b"it's me\r")
        return console.wait(60, lambda: False)

    script = """test -t 0 -a -t 1 && printf 'Name? ' && read name < /dev/tty && echo "[$name]" && exit 4"""
    result = run(script, dialogue=dialogue, terminal=True)
    assert (result.ending, result.status) == ("exited", 4)
    assert "[it's me]" in result.output


@pytest.mark.parametrize(("stops", "ending"), [(True, "stopped"), (False, "exited")])
def test_a_dialogue_stops_the_step_or_ends_its_input(run, stops, ending):
    def dialogue(console):
        console.type(b"echoed\n")
        assert console.wait(60, lambda: console.unread == b"echoed\n")
        return stops

    assert run("cat", dialogue=dialogue).ending == ending


def test_a_step_that_does_nothing_is_out_of_time_at_its_idle_limit(run):
    assert run("sleep 60", limits=Limits(120, idle_seconds=0.3)).ending == "time"
