"""An npm registry on loopback."""

import base64
import hashlib
import json

from safety.server import ARCHIVE, Server, tarball

TOKEN = "planted-token-of-the-registry"


class NpmRegistry(Server):
    def __init__(self):
        super().__init__(f"Bearer {TOKEN}", secrets=(TOKEN,))
        self.pages, self.releases = {}, {}

    def publish(self, name, files=None, version="1.0.0", **fields):
        """Gives the entry that a lock file would have for it."""
        manifest = {"name": name, "version": version, **fields}
        files = {"package.json": json.dumps(manifest), "index.js": "", **(files or {})}
        archive, path = tarball("package", files), f"/{name}/-/{name}-{version}.tgz"
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}"
        self.releases.setdefault(name, {})[version] = {
            **manifest,
            "_hasShrinkwrap": "npm-shrinkwrap.json" in files,
            "dist": {"tarball": self.origin + path, "integrity": integrity},
        }
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": self.releases[name]}
        self.pages |= {path: (archive, ARCHIVE), f"/{name}": (json.dumps(listing).encode(), "application/json")}
        return {"version": version, "resolved": self.origin + path, "integrity": integrity}

    def page(self, path):
        return self.pages.get(path)


def lock_file(dependencies, packages):
    return json.dumps({"lockfileVersion": 3, "packages": {"": {"dependencies": dependencies}, **packages}})
