"""The next step of a run that stopped for want of something fits what it wanted."""

import pytest

from depgap.tracer.ecosystems.job import Request
from depgap.tracer.run.supply.servers import SERVERS
from depgap.tracer.run.waiting import waiting
from depgap.tracer.trace.observation import Need


@pytest.mark.parametrize(
    ("host", "port", "flags", "told"),
    [
        *(("127.0.0.1", one.ports[0], {"as_given": True}, f"starts an empty {one.title}") for one in SERVERS),
        ("db", 3306, {"network": True}, "add --exercise, and depgap starts an empty MySQL"),
        ("localhost", 5672, {}, "the room has no RabbitMQ"),
        ("::1", 9999, {}, "the room has no server on port 9999"),
        ("api.example.org", 443, {}, "--network lets the run reach api.example.org"),
        ("api.example.org", 443, {"network": True}, "--allow-host"),
    ],
)
def test_only_another_host_calls_for_a_network(host, port, flags, told):
    [finding] = waiting([Need("service", host, port=port)], Request(**flags)).findings
    assert told in finding.hint
    assert ("--network" in finding.hint) == ("--network" in told)


def test_the_variables_are_named_and_a_short_list_counts_the_rest():
    verdict = waiting([Need("variable", name) for name in ("A_KEY", "B_KEY", "C_KEY", "D_KEY")], Request())
    assert verdict.cause.endswith("A_KEY, B_KEY, C_KEY and 1 more")
    assert "A_KEY, B_KEY, C_KEY, D_KEY with --set" in verdict.findings[0].hint
