"""A WAR runs in Tomcat, which is depgap's own tool and no part of any layer."""

import re

from depgap.static import paths
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.knowledge.tables import Lookup, Patterns
from depgap.static.model.project import Analysis
from depgap.static.version_numbers import numbers
from depgap.tracer.ecosystems.java import repository
from depgap.tracer.ecosystems.java.artifacts import Artifacts
from depgap.tracer.ecosystems.java.build_environment import TOOLS, BuildEnvironment
from depgap.tracer.ecosystems.job import COPY, PROBES, Plan
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import Entry

# Tomcat and its compiler for JSP: for javax.servlet, for jakarta.servlet on Java 8, and for jakarta.servlet.
_JAVAX, _JAKARTA_ON_8, _JAKARTA = ("9.0.98", "3.26.0"), ("10.0.27", "3.26.0"), ("10.1.34", "3.33.0")
_PARTS = ("embed/tomcat-embed-core", "embed/tomcat-embed-el", "embed/tomcat-embed-jasper", "tomcat-annotations-api")
_BEYOND_SERVLETS = Patterns("java/running", "beyond-servlets")
_JAKARTA_SINCE = Lookup("java/running", "jakarta-since")
_SERVE = f'javac -proc:none -cp "$1" -d /tmp {PROBES}/java/ServeWar.java && exec java -cp "/tmp:$1$2" ServeWar "$0"'


def is_served(modules: MultiModuleBuild) -> bool:
    """A Spring Boot application brings its own container."""
    own = modules.own
    provided = (claim.name for claim in own.claims if re.match("provided|compileOnly", claim.group or ""))
    if not own.is_war or any(map(_BEYOND_SERVLETS.search, provided)):
        return False
    return not any(modules.scan(file).starts_boot and modules.scan(file).has_main for file in modules.shipped(own))


def serving(build_env: BuildEnvironment, installed: Artifacts, analysis: Analysis) -> Plan[Entry | None]:
    """None when the build made no WAR, or the registry has no Tomcat."""
    job = build_env.job
    outputs = (paths.join(job.project.path, folder) for folder in ("target", "build/libs"))
    folders = [folder for folder in outputs if untrusted.is_plain(job.copy, folder) and (job.copy / folder).is_dir()]
    wars = [
        f"{one}/{name}" for one in folders for name in untrusted.names(job.copy / one, 200) if name.endswith(".war")
    ]
    if not wars:
        return None
    is_jakarta = _is_jakarta(installed, analysis)
    tomcat, compiler = (_JAKARTA if build_env.run_release > 8 else _JAKARTA_ON_8) if is_jakarta else _JAVAX
    parts = (*_PARTS, "embed/tomcat-embed-websocket")
    jars = [f"org/apache/tomcat/{part}/{tomcat}/{paths.name_of(part)}-{tomcat}.jar" for part in parts]
    jars.append(f"org/eclipse/jdt/ecj/{compiler}/ecj-{compiler}.jar")
    if not (yield from repository.fetch(job, jars)):
        return None
    # Whoever deploys it is to add these to the container.
    provided = [file for node in installed.graph.nodes.values() if node.scope == "provided" for file in node.files]
    war = min(wars, key=len)
    class_paths = ":".join(f"{TOOLS}/{jar}" for jar in jars), "".join(f":{file}" for file in provided)
    shown = f"serve {paths.relative(war, job.project.path)}"
    return Entry(("sh", "-c", _SERVE, f"{COPY}/{war}", *class_paths), f"a WAR, in Tomcat {tomcat}", shown)


def _is_jakarta(installed: Artifacts, analysis: Analysis) -> bool:
    imported = [site.module for site in analysis.imports if site.shipped]
    on_class_path = [name for held in installed.built.classes.values() for name in held if ".servlet." in name]
    for names in (imported, on_class_path):
        if found := {name.partition(".")[0] for name in names if name.startswith(("javax.servlet", "jakarta.servlet"))}:
            return "jakarta" in found
    # With no servlet API in sight, a framework decides.
    for framework, (since,) in _JAKARTA_SINCE.items():
        if node := installed.graph.nodes.get(framework):
            return numbers(node.version) >= numbers(since)
    return any(name.startswith("jakarta.") for name in imported)
