from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.graph import gathered, reachable

NODES = range(8)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.fixed_dictionaries({node: st.lists(st.sampled_from(NODES), max_size=3) for node in NODES}))
def test_each_node_gathers_the_bits_of_what_a_walk_from_it_reaches(edges):
    found = gathered({node: 1 << node for node in NODES}, edges.get)
    assert found == {node: sum(1 << other for other in reachable([node], edges.get)) for node in NODES}
