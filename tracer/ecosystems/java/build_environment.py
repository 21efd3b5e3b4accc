"""The folders and the JDK that one audit's build and run have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from depgap.tracer.ecosystems.java import registry
from depgap.tracer.ecosystems.java.build_tools import BuildTools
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
    tools: BuildTools
    private: Path  # untrusted
    shared: Path
    settings: Path

    @classmethod
    def open(cls, job: Job, tools: BuildTools) -> "BuildEnvironment":
        settings = job.resources.scratch("settings")
        (settings / "authorities.jks").write_bytes(registry.trust_store())
        return cls(job, tools, job.resources.scratch("repository"), shared_repository(job), settings)

    @property
    def release(self) -> int:
        return self.tools.jdk.release

    @property
    def toolchain(self) -> tuple[str, ...]:
        return self.tools.toolchain_with(self.release)

    @property
    def run_release(self) -> int:
        return self.tools.jdk.runs_on or self.release

    @property
    def run_toolchain(self) -> tuple[str, ...]:
        return self.tools.toolchain_with(self.run_release)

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
        return {"JAVA_HOME": self.java_home(self.run_toolchain), "JAVA_TOOL_OPTIONS": " ".join((QUICK_START, *options))}

    def java_home(self, toolchain: tuple[str, ...], seen_at: str = TOOLCHAIN) -> str:
        nested = (self.job.resources.toolchain(toolchain) / "lib/jvm/bin/java").exists()
        return f"{seen_at}/lib/jvm" if nested else seen_at

    def build(self, argv: Sequence[str], cwd: str, environment: Mapping[str, str], *tools: Mount) -> Plan[Logged]:
        job, toolchain = self.job, self.tools.toolchain
        usual = {**self.environment("-XX:+UseSerialGC", online=True), "JAVA_HOME": self.java_home(toolchain)}
        return job.step(
            "build",
            argv,
            "outbound",
            cwd=cwd,
            mounts=(job.copy_mount, job.probes, *self.mounts(building=True), *tools),
            environment={**usual, **environment},
            system_packages=job.system_packages,
            toolchain=toolchain,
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
