"""`check` sees what each probe uses. scripts/probe-needs --cpp holds the same probes to real packages."""

import pytest
from needs_probes import is_seen_in_use, load_probes

PROBES = load_probes("cpp")


@pytest.mark.parametrize("probe", PROBES, ids=[probe.name for probe in PROBES])
def test_a_library_behind_a_wrapper_or_generated_code_is_in_use(probe, tmp_path):
    assert is_seen_in_use(probe, tmp_path)
