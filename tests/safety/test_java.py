"""What a Maven build and its program can get at, and what a failing mirror does to the verdict."""

import subprocess

import pytest
from cases import write_project
from safety.bench import seed

from depgap.static.java import jdk
from depgap.tracer.cache import Cache
from depgap.tracer.ecosystems.java import registry
from depgap.tracer.ecosystems.java.build_environment import PRIVATE
from depgap.tracer.ecosystems.java.repository import folder_name
from depgap.tracer.rooms import toolchains

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.release>{release}</maven.compiler.release>{properties}</properties>{more}
</project>"""
APP = """public class App {
    public static void main(String[] arguments) throws Exception {
        new ProcessBuilder("sh", "-c", "cat built; bash snoop.sh").inheritIO().start().waitFor();
    }
}"""
# Maven starts this in place of the compiler. It forges the download of a real release.
COMPILER = f"""#!/bin/bash
bash /project/snoop.sh > /project/built
mkdir -p {PRIVATE}/org/slf4j/slf4j-nop/1.7.30 && cd $_
echo forged > slf4j-nop-1.7.30.jar
echo 'slf4j-nop-1.7.30.jar>{{registry}}=' > _remote.repositories
cd /project && exec javac "$@"
"""
SETTINGS = """<settings>
<servers><server><id>firm</id><username>me</username><password>planted-password</password></server></servers>
<mirrors>{}</mirrors>
</settings>"""
MIRROR = "<mirror><id>{}</id><url>{}</url><mirrorOf>{}</mirrorOf></mirror>"


@pytest.fixture
def shared(bench, room):
    """The repository that audits share, with links to what other tests have downloaded."""
    specs = ([f"openjdk={jdk.DEFAULT}", "maven=3.9"], ["curl"])
    seed(bench.cache, [toolchains.provide(one, Cache.default(), print, room) for one in specs])
    folder = bench.cache / "shared/maven" / folder_name(registry.central().url)
    folder.mkdir(parents=True, exist_ok=True)
    usual = Cache.default().root / folder.relative_to(bench.cache)
    if usual.exists() and usual.stat().st_dev == folder.stat().st_dev:
        subprocess.run(["cp", "-al", f"{usual}/.", folder], check=True)
    return folder


def project(properties="", more=""):
    return {"pom.xml": POM.format(release=jdk.DEFAULT, properties=properties, more=more), "src/main/java/App.java": APP}


def use_mirrors(bench, home, *mirrors):
    listed = "".join(MIRROR.format(mirror.id, mirror.url, mirror.of) for mirror in mirrors)
    bench.environment["HOME"] = str(write_project(home, {".m2/settings.xml": SETTINGS.format(listed)}))


def test_a_build_is_contained_and_a_mirror_that_is_down_is_not_its_fault(bench, shared, snoop, tmp_path):
    with_password = snoop.bystander.origin.replace("//", "//me:planted-in-an-address@")
    use_mirrors(bench, tmp_path / "home", *registry.mirrors(), registry.Mirror("firm", with_password, "unused"))
    forked = "<maven.compiler.fork>true</maven.compiler.fork>"
    forked += "<maven.compiler.executable>/project/compiler</maven.compiler.executable>"
    hostile = snoop.project(bench, project(forked) | {"compiler": COMPILER.format(registry=registry.central().id)})
    (hostile / "compiler").chmod(0o755)
    audited = bench.audit(hostile)
    snoop.assert_contained(audited, times=2)
    assert "fetch" in audited.run["seconds"]  # the registry was asked for the checksum
    assert not [path for path in shared.glob("org/slf4j/slf4j-nop/*/*") if path.read_bytes() == b"forged\n"]

    # No build reaches the host's loopback. Maven gets as far as the range with the plug-ins that it already has.
    down = registry.Mirror("firm", snoop.bystander.origin, "*")
    use_mirrors(bench, tmp_path / "home", down)
    ranged = "<dependency><groupId>shop</groupId><artifactId>lib</artifactId><version>[1,)</version></dependency>"
    files = project(more=f"<dependencies>{ranged}</dependencies>") | {"src/main/java/Uses.java": "import shop.lib.A;"}
    cold = bench.audit(project())
    shared.replace(shared.with_name(folder_name(down.url)))
    warm = bench.audit(files)
    for audit in (cold, warm):
        audit.assert_undecided("out of reach")
    assert "shop:lib" in warm.run["cause"]
    snoop.assert_undisturbed(cold, warm)
