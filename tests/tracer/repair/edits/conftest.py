"""A project on disk that takes changes the way `fix` applies them."""

import re
import shutil

import pytest

from depgap.static.discover import discover, read
from depgap.tracer.repair.apply import edit

_MARKED = re.compile(r"«(.*?)→(.*?)»", re.DOTALL)


class Folder:
    def __init__(self, root):
        self.root = root

    def fill(self, files):
        shutil.rmtree(self.root)
        self.root.mkdir()
        self.write(files)

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def contents(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in files}

    def analysis(self, project=None):
        return read(next(one for one in discover(self.root) if project in (None, one.path)))

    def apply(self, change, project=None):
        before = self.contents()
        changed = edit(self.analysis(project), change)
        assert self.contents() == before
        self.write(changed)
        assert edit(self.analysis(project), change) == {}
        return changed

    def before(self, files):
        return {name: _MARKED.sub(r"\1", text) for name, text in files.items()}

    def expect(self, files, *changes, project=None):
        """In the files, «old→new» marks what the changes replace. A file that is only «→new» is created."""
        before = self.before(files)
        self.fill({name: text for name, text in before.items() if text or not files[name] or "requirements" in name})
        for change in changes:
            self.apply(change, project)
        after = {name: content.decode() for name, content in self.contents().items()}
        assert after == {name: _MARKED.sub(r"\2", text) for name, text in files.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("project"))
