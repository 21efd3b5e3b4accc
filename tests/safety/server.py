"""What the tests' registries have in common: a server on loopback that wants a credential and can fail."""

import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ARCHIVE = "application/octet-stream"


def tarball(top, files):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as packed:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = len(text.encode())
            packed.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


class Server(ThreadingHTTPServer):
    """`fault` is None, "5xx", "stall", "drop" (no answer) or "cut" (half a download). `faults` has them by path."""

    request_queue_size = 64

    def __init__(self, authorization=None, secrets=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.authorization, self.secrets = authorization, secrets
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.connections, self.asked = 0, []
        self.fault, self.faults = None, {}
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def page(self, path):
        """Its bytes and their type, or None."""

    def verify_request(self, *_):
        """Also counts a client that speaks TLS or git, and so asks for no path."""
        self.connections += 1
        return True

    def handle_error(self, *_):
        """Clients are killed on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        fault = server.faults.get(self.path, server.fault)
        if self.headers.get("Authorization") != server.authorization:
            self.answer(401)
        elif fault == "stall":
            server.closing.wait(600)
        elif fault == "drop":
            self.close_connection = True
        elif fault == "5xx":
            # As a careless server might, it repeats what it was sent.
            said = " ".join(server.secrets)
            self.answer(503, json.dumps({"detail": said, "error": said}).encode(), "application/problem+json")
        elif page := server.page(self.path):
            self.answer(200, *page, whole=(fault, page[1]) != ("cut", ARCHIVE))
        else:
            self.answer(404)

    do_HEAD = do_GET

    def answer(self, status, body=b"", kind="text/html", whole=True):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if kind == "application/json":  # so that a client which trusts its cache misses a new release
            self.send_header("Cache-Control", "public, max-age=3600")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body if whole else body[: len(body) // 2])

    def log_message(self, *_):
        pass
