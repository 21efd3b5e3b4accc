"""`check` names what each probe needs. scripts/probe-needs --java holds the same probes to real installs."""

import pytest
from needs_probes import load_probes, missing_errors

PROBES = load_probes("java")


@pytest.mark.parametrize("probe", PROBES, ids=[probe.name for probe in PROBES])
def test_a_program_that_fails_without_an_artifact_is_missing_it(probe, tmp_path):
    assert missing_errors(probe, tmp_path) == [probe.name]
