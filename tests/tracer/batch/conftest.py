import pytest
from batch.helpers import FORMULAS, MARKUP, document, record


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def hostile(store):
    record(store, {MARKUP[:-5]: document()})
    crash = document("code-error", [MARKUP], {MARKUP: MARKUP}, missing=[MARKUP], cause=MARKUP, output=MARKUP)
    record(store, {MARKUP[:-5]: crash} | {name: document("code-error", cause=name) for name in FORMULAS})
    return store
