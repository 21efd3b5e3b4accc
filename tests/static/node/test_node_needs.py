"""Programs that a real install fails for want of a package which they do not import."""

import pytest
from needs_probes import load_probes, missing_errors

PROBES = load_probes("node")[::4]  # scripts/probe-needs --node takes them all


@pytest.mark.parametrize("probe", PROBES, ids=[f"{probe.declared[0]}-{probe.needed}" for probe in PROBES])
def test_a_program_that_fails_without_a_package_is_missing_it(probe, tmp_path):
    assert missing_errors(probe, tmp_path) == [probe.name]
