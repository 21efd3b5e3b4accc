"""What GObject's bindings and other loaders say of a library that they cannot find."""

import pytest

from depgap.static.debian.contents import is_package
from depgap.static.knowledge.tables import Lookup
from depgap.tracer.ecosystems.system import absent_libraries, finding_for
from depgap.tracer.trace.observation import Need


@pytest.mark.parametrize(
    ("error", "package"),
    [
        ("ImportError: cannot import name GObject, introspection typelib not found", "gir1.2-glib-2.0"),
        ("ValueError: Namespace Gtk not available", "gir1.2-gtk-3.0"),
        ("ValueError: Namespace Gtk not available for version 4.0", "gir1.2-gtk-4.0"),
        ("ValueError: Namespace Notify not available for version 0.7", "gir1.2-notify-0.7"),
        ("ValueError: Namespace Vips not available", "gir1.2-vips-8.0"),
        ("ValueError: Namespace Unheard not available", "Unheard.typelib"),
    ],
)
def test_an_absent_typelib_is_a_missing_system_package(error, package):
    [name] = absent_libraries([error])
    assert finding_for(Need("library", name)).package == package


def test_debian_has_each_package():
    assert all(is_package(package) for (package,) in Lookup("debian/builds", "typelibs").values())


def test_of_the_spellings_that_a_loader_tried_the_one_in_debian_is_named():
    error = 'ImproperlyConfigured: Could not find the GDAL library (tried "gdal", "GDAL", "gdal3.3.0").'
    [name] = absent_libraries([error], {"GDAL", "gdal", "gdal3.3.0"})
    assert finding_for(Need("library", name)).package == "libgdal-dev"
