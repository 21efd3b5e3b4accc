"""The folders and the JDK that one audit's build and run have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from depgap.tracer.ecosystems.java import registry
from depgap.tracer.ecosystems.java.repository import shared_repository
from depgap.tracer.ecosystems.job import COPY, Job, Logged, Plan
from depgap.tracer.rooms.step import TOOLCHAIN, Mount
from depgap.tracer.trace import untrusted

PRIVATE = "/opt/depgap/private"
SHARED = "/opt/depgap/shared"
TOOLS = "/opt/depgap/tools"  # the shared repository again, for the jars that depgap itself brings
SETTINGS = "/opt/depgap/settings"
# Builds and starts are short, so the optimising compiler and a parallel collector only slow them down.
QUICK_START = "-XX:TieredStopAtLevel=1"


@dataclass(frozen=True, slots=True)
class BuildEnvironment:
    job: Job
    release: int
    toolchain: tuple[str, ...]
    private: Path  # untrusted
    shared: Path
    settings: Path

    @classmethod
    def open(cls, job: Job, release: int, toolchain: tuple[str, ...]) -> "BuildEnvironment":
        settings = job.resources.scratch("settings")
        (settings / "settings.xml").write_text(registry.maven_settings(), encoding="utf-8")
        (settings / "authorities.jks").write_bytes(registry.trust_store())
        return cls(job, release, toolchain, job.resources.scratch("repository"), shared_repository(job), settings)

    def mounts(self, *, building: bool) -> tuple[Mount, ...]:
        return Mount(self.private, PRIVATE, building), Mount(self.shared, SHARED), Mount(self.settings, SETTINGS)

    def environment(self, *options: str, online: bool) -> dict[str, str]:
        if online:
            store = f"-Djavax.net.ssl.trustStore={SETTINGS}/authorities.jks"
            options += (
                store,
                f"-Djavax.net.ssl.trustStorePassword={registry.STORE_PASSWORD}",
                *registry.proxy_options(),
            )
        return {"JAVA_HOME": self.java_home, "JAVA_TOOL_OPTIONS": " ".join((QUICK_START, *options))}

    @property
    def java_home(self) -> str:
        nested = (self.job.resources.toolchain(self.toolchain) / "lib/jvm/bin/java").exists()
        return f"{TOOLCHAIN}/lib/jvm" if nested else TOOLCHAIN

    def build(self, argv: Sequence[str], cwd: str, environment: Mapping[str, str]) -> Plan[Logged]:
        job = self.job
        return job.step(
            "build",
            argv,
            "outbound",
            cwd=cwd,
            mounts=(job.copy_mount, job.probes, *self.mounts(building=True)),
            environment={**self.environment("-XX:+UseSerialGC", online=True), **environment},
            system_packages=job.system_packages,
            toolchain=self.toolchain,
        )

    def on_host(self, path: str) -> Path | None:
        """Where a path that a build named lies on this machine, if it is there and no link leads to it."""
        for target, root in ((COPY, self.job.copy), (PRIVATE, self.private), (SHARED, self.shared)):
            relative = path.removeprefix(f"{target}/")
            if relative != path and relative[:1] != "/" and untrusted.is_plain(root, relative):
                try:
                    return root / relative if (root / relative).exists() else None
                except OSError:
                    return None
        return None
