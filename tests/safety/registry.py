"""A package index on loopback, and the packages that the tests put on it."""

import base64
import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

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
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as packed:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}-1.0/{path}")
            member.size = len(text.encode())
            packed.addfile(member, io.BytesIO(text.encode()))
    return f"{name}-1.0.tar.gz", archive.getvalue()


class Registry(ThreadingHTTPServer):
    """It wants a password. `fault` is None, "5xx", "stall" or "cut" (a download that ends halfway)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.asked, self.fault = {}, [], None
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.url_with_password = self.url.replace("//", f"//{USER}:{quote(PASSWORD, safe='')}@")
        self.basic = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        self.secrets = (PASSWORD, quote(PASSWORD, safe=""), self.basic)

    def publish(self, *packages):
        self.files.update(packages)

    def handle_error(self, *_):
        """Clients are killed on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, name = self.server, self.path.strip("/").rpartition("/")[2]
        registry.asked.append(self.path)
        if self.headers.get("Authorization") != f"Basic {registry.basic}":
            self.answer(401)
        elif registry.fault == "stall":
            registry.closing.wait(600)
        elif registry.fault == "5xx":
            # As a careless server might, it repeats what it was sent.
            self.answer(503, f'{{"detail": "{PASSWORD} {registry.basic}"}}'.encode(), "application/problem+json")
        elif name in registry.files:
            self.answer(200, registry.files[name], "application/octet-stream", whole=registry.fault != "cut")
        elif files := [file for file in registry.files if file.startswith(f"{name}-")]:
            hashes = {file: hashlib.sha256(registry.files[file]).hexdigest() for file in files}
            self.answer(200, "".join(f'<a href="/files/{f}#sha256={hashes[f]}">{f}</a>' for f in files).encode())
        else:
            self.answer(404)

    do_HEAD = do_GET

    def answer(self, status, body=b"", kind="text/html", whole=True):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body if whole else body[: len(body) // 2])

    def log_message(self, *_):
        pass
