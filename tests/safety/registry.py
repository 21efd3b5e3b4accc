"""A Python package index on loopback, and the packages that the tests put on it."""

import base64
import hashlib
import io
import zipfile
from urllib.parse import quote

from safety.server import ARCHIVE, Server, tarball

USER, PASSWORD = "auditor", "index/Pa55word"

# A build backend that needs nothing from any index. Code put in front of it is an install script.
BACKEND = """
def build_wheel(folder, *_, **__):
    import zipfile
    name, record = "{name}-1.0-py3-none-any.whl", "{name}-1.0.dist-info/"
    with zipfile.ZipFile(folder + "/" + name, "w") as wheel:
        wheel.writestr(record + "METADATA", "Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0\\n{requires}")
        wheel.writestr(record + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(record + "RECORD", "")
    return name
"""
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["scripts"]

[project]
name = "{name}"
version = "1.0"
dependencies = {requires}
"""


def buildable(name, install_script, requires=()):
    backend = BACKEND.format(name=name, requires="".join(f"Requires-Dist: {need}\\n" for need in requires))
    pyproject = PYPROJECT.format(name=name, requires=list(requires))
    return {"pyproject.toml": pyproject, "scripts/backend.py": install_script + backend}


def wheel(name, files):
    record = f"{name}-1.0.dist-info"
    files = {
        **files,
        f"{record}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{record}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{record}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{record}/RECORD"))
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        for path, text in files.items():
            packed.writestr(path, text)
    return f"{name}-1.0-py3-none-any.whl", archive.getvalue()


def source_package(name, files):
    return f"{name}-1.0.tar.gz", tarball(f"{name}-1.0", files)


class Registry(Server):
    def __init__(self):
        basic = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        super().__init__(f"Basic {basic}", secrets=(PASSWORD, quote(PASSWORD, safe=""), basic))
        self.files = {}
        self.url = f"{self.origin}/simple"
        self.url_with_password = self.url.replace("//", f"//{USER}:{quote(PASSWORD, safe='')}@")

    def publish(self, *packages):
        self.files.update(packages)

    def page(self, path):
        name = path.strip("/").rpartition("/")[2]
        if name in self.files:
            return self.files[name], ARCHIVE
        hashes = {f: hashlib.sha256(data).hexdigest() for f, data in self.files.items() if f.startswith(f"{name}-")}
        links = "".join(f'<a href="/files/{file}#sha256={digest}">{file}</a>' for file, digest in hashes.items())
        return (links.encode(), "text/html") if links else None
