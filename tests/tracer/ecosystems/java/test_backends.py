"""What the jars say about an artifact that nothing imports or loads."""

import zipfile
from types import SimpleNamespace

import pytest

from depgap.static.java.built import JavaBuildFacts
from depgap.static.model.records import Package, Requirement
from depgap.tracer.ecosystems.java import jars
from depgap.tracer.ecosystems.java.artifacts import Artifacts
from depgap.tracer.ecosystems.java.backends import find_doubts


@pytest.mark.parametrize(
    ("brought", "doubts"), [("a:cipher", {"a:mail": "an optional backend of a:reader"}), ("org.slf4j:slf4j-api", {})]
)
def test_an_artifact_may_be_declared_for_the_backend_that_it_brings(brought, doubts, tmp_path):
    classes = {"a:reader": ("a/reader", b"\1b/inner/Key"), "a:mail": ("a/mail", b""), brought: ("b/inner", b"")}
    files, packages = {}, {}
    for number, (name, (folder, code)) in enumerate(classes.items()):
        files[name] = [tmp_path / f"{number}.jar"]
        with zipfile.ZipFile(files[name][0], "w") as jar:
            jar.writestr(f"{folder}/Key.class", code)
        requires = (Requirement(brought),) if name == "a:mail" else ()
        packages[name] = Package(name, "installed", modules=(folder.replace("/", "."),), requires=requires)
    graph = SimpleNamespace(nodes=dict.fromkeys(classes, SimpleNamespace(scope="compile")))
    contents = {name: jars.contents(files[name]) for name in classes}
    installed = Artifacts(graph, files, contents, JavaBuildFacts(packages, {}, 17, (), True))
    claims = [SimpleNamespace(name=name, scope="runtime") for name in ("a:reader", "a:mail")]

    assert find_doubts(installed, SimpleNamespace(claims=claims, imports=()), {"a:mail"}) == doubts
