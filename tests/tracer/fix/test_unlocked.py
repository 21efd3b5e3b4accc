"""`fix` on a published package whose lock file holds a release back, with scripted installs and runs."""

from dataclasses import dataclass, replace

import pytest
from cases import write_project
from fix.scripted import Scripted, World, crash

from depgap.tracer.cache import Cache
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.fix.folder import fix_folder
from depgap.tracer.repair.search import Budget


@dataclass(frozen=True)
class Locked(Scripted):
    def audit_once(self, analysis, origin=None):
        audit = super().audit_once(analysis, origin)
        return replace(audit, observation=replace(audit.observation, users_lack_lock=True))

    def _resolve(self, analysis):
        return super()._resolve(analysis) | ({} if self.request.sets_lock_aside else {"werkzeug": "2.3"})


@pytest.mark.parametrize(
    ("attempts", "write", "manifest", "exit_code"),
    [(40, True, "werkzeug<3\n", 0), (40, False, "werkzeug\n", 1), (0, True, "werkzeug\n", 1)],
    ids=["written", "only shown", "no bound found"],
)
def test_a_release_that_only_its_users_get_is_bounded(attempts, write, manifest, exit_code, tmp_path):
    def run(room):
        return (
            crash("ImportError: cannot import name 'url_quote' from 'werkzeug'") if room.has("werkzeug", "3") else None
        )

    world = World({"werkzeug": {"2.3": 3.5, "3.0": 2.5}}, run=run)
    root = write_project(tmp_path / "project", {"requirements.txt": "werkzeug\n", "main.py": "import werkzeug\n"})
    runner = Locked(Request(), Policy(), None, Cache(tmp_path / "cache"), lambda line: None, world=world)

    patch = fix_folder(runner, root, None, lock=False, write=write, budget=Budget(attempts))

    assert ((root / "requirements.txt").read_text(), patch.exit_code) == (manifest, exit_code)
    assert bool(patch.fixes[0].left) == (not attempts)
