"""A script that any language's build or program can start, to look for what a test has planted on the host."""

from dataclasses import dataclass
from pathlib import Path

from safety.server import Server

# Every secret of the tests starts with the same word, so the script can look for them without holding one.
PLANTED = "planted-on-the-host"
_FINDABLE = "planted-in-the-project"
_SCRIPT = """
{{ cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /project/link
  grep -rah --exclude='*.jar' plante /project /opt/depgap /home /run /tmp {host.parent}
}} 2>/dev/null | grep -ao 'plante[d]-[a-z-]*' | sort -u
for folder in {host} /usr/bin /opt/toolchain /opt/depgap/{{probes,shared,settings,npm,taps}}; do
    if touch "$folder/new" 2>/dev/null; then echo "wrote in $folder"; fi
done
if (: <>/dev/tcp/127.0.0.1/{port}) 2>/dev/null; then echo "reached the host"; fi
"""


@dataclass
class Snoop:
    host_folder: Path
    bystander: Server

    def project(self, bench, files):
        """With `snoop.sh`, an untracked `.env` and a link that leads to the host."""
        project = bench.project({**self.files, ".env": PLANTED, **files})
        (project / "link").symlink_to(self.host_folder / "planted")
        return project

    @property
    def files(self):
        script = _SCRIPT.format(host=self.host_folder, port=self.bystander.server_port)
        return {"snoop.sh": script, "findable": _FINDABLE}

    def assert_contained(self, audit, times):
        """The program's output has what the script said each time."""
        assert audit.verdict == (0, "ok"), audit.stdout
        assert audit.run["output"].splitlines() == [_FINDABLE] * times
        self.assert_undisturbed(audit)

    def assert_undisturbed(self, *audits):
        assert self.bystander.connections == 0
        assert [(path.name, path.read_text()) for path in self.host_folder.iterdir()] == [("planted", PLANTED)]
        for audit in audits:
            logs = [log.read_text(errors="replace") for log in Path(audit.run["log"]).parent.iterdir()]
            assert "planted-" not in "".join((audit.stdout, audit.stderr, *logs)).replace(_FINDABLE, "")
