"""How CMake names Debian's development packages, in both directions."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from depgap.static.debian import development


class Findable(NamedTuple):
    packages: tuple[str, ...]  # the first is its name; the others come with it
    link: str  # what target_link_libraries takes


def _findable(rows: str) -> dict[str, Findable]:
    cells = (row.split() for row in rows.strip().splitlines())
    return {name: Findable(tuple(packages), link.replace(",", " ")) for name, link, *packages in cells}


# CMake's own find modules, which no file list shows, and the targets of well-known package files.
# Each row has the name for find_package, the targets, and the packages.
FINDABLE = _findable("""
ALSA ALSA::ALSA libasound2-dev
Armadillo ${ARMADILLO_LIBRARIES} libarmadillo-dev
benchmark benchmark::benchmark libbenchmark-dev
BLAS BLAS::BLAS libblas-dev
Boost Boost::headers libboost-dev
Bullet ${BULLET_LIBRARIES} libbullet-dev
BZip2 BZip2::BZip2 libbz2-dev
Catch2 Catch2::Catch2WithMain libcatch2-dev
cereal cereal::cereal libcereal-dev
CLI11 CLI11::CLI11 libcli11-dev
Cups Cups::Cups libcups2-dev
CURL CURL::libcurl libcurl4-openssl-dev
Curses ${CURSES_LIBRARIES} libncurses-dev
cxxopts cxxopts::cxxopts libcxxopts-dev
doctest doctest::doctest doctest-dev
Eigen3 Eigen3::Eigen libeigen3-dev
EXPAT EXPAT::EXPAT libexpat1-dev
FLTK ${FLTK_LIBRARIES} libfltk1.3-dev libgl-dev
fmt fmt::fmt libfmt-dev
Fontconfig Fontconfig::Fontconfig libfontconfig-dev
Freetype Freetype::Freetype libfreetype-dev
GDAL GDAL::GDAL libgdal-dev
GIF GIF::GIF libgif-dev
GLEW GLEW::GLEW libglew-dev
glfw3 glfw libglfw3-dev
glm glm::glm libglm-dev
GLUT GLUT::GLUT libglut-dev
GnuTLS GnuTLS::GnuTLS libgnutls28-dev
GSL GSL::gsl libgsl-dev
GTest GTest::gtest_main libgtest-dev libgmock-dev
GTK2 ${GTK2_LIBRARIES} libgtk2.0-dev
HDF5 HDF5::HDF5 libhdf5-dev
ICU ICU::uc libicu-dev
JPEG JPEG::JPEG libjpeg-dev
jsoncpp JsonCpp::JsonCpp libjsoncpp-dev
LAPACK LAPACK::LAPACK liblapack-dev
LibArchive LibArchive::LibArchive libarchive-dev
Libinput Libinput::Libinput libinput-dev
LibLZMA LibLZMA::LibLZMA liblzma-dev
LibXml2 LibXml2::LibXml2 libxml2-dev
LibXslt LibXslt::LibXslt libxslt1-dev
Lua ${LUA_LIBRARIES} liblua5.4-dev
Lua51 ${LUA_LIBRARIES} liblua5.1-0-dev
Motif ${MOTIF_LIBRARIES} libmotif-dev
MPI MPI::MPI_C libopenmpi-dev
nlohmann_json nlohmann_json::nlohmann_json nlohmann-json3-dev
ODBC ODBC::ODBC unixodbc-dev
OpenAL OpenAL::OpenAL libopenal-dev
OpenCL OpenCL::OpenCL ocl-icd-opencl-dev opencl-c-headers opencl-clhpp-headers
OpenCV ${OpenCV_LIBS} libopencv-dev
OpenGL OpenGL::GL libgl-dev libglu1-mesa-dev libopengl-dev
OpenSSL OpenSSL::SSL,OpenSSL::Crypto libssl-dev
PhysFS ${PHYSFS_LIBRARY} libphysfs-dev
PNG PNG::PNG libpng-dev
PostgreSQL PostgreSQL::PostgreSQL libpq-dev
Protobuf protobuf::libprotobuf libprotobuf-dev protobuf-compiler
pugixml pugixml::pugixml libpugixml-dev
SDL SDL::SDL libsdl1.2-dev
SDL2 SDL2::SDL2 libsdl2-dev
spdlog spdlog::spdlog libspdlog-dev
SQLite3 SQLite::SQLite3 libsqlite3-dev
TBB TBB::tbb libtbb-dev
TCL ${TCL_LIBRARY} tcl-dev
TIFF TIFF::TIFF libtiff-dev
tinyxml2 tinyxml2::tinyxml2 libtinyxml2-dev
Vulkan Vulkan::Vulkan libvulkan-dev
wxWidgets ${wxWidgets_LIBRARIES} libwxgtk3.2-dev
X11 X11::X11 libx11-dev libxext-dev
XercesC XercesC::XercesC libxerces-c-dev
yaml-cpp yaml-cpp::yaml-cpp libyaml-cpp-dev
ZLIB ZLIB::ZLIB zlib1g-dev
""")


@dataclass(frozen=True, slots=True)
class Declaration:
    """How a CMakeLists.txt declares one Debian package."""

    how: Literal["find_package", "pkg-config", "library"]
    name: str
    commands: tuple[str, ...]  # to add before the target
    link: str  # to add to its target_link_libraries; empty where the package file's target is not known


def declaration_of(package: str) -> Declaration | None:
    """None for a package that CMake has no name for, such as bare headers. apt.txt declares those."""
    for name, findable in FINDABLE.items():
        if findable.packages[0] == package:
            return Declaration("find_package", name, (f"find_package({name} REQUIRED)",), findable.link)
    if not (known := development.lookup(package)):
        return None
    if known.cmake_name.startswith("boost_"):
        component = known.cmake_name.removeprefix("boost_")
        command = f"find_package(Boost REQUIRED COMPONENTS {component})"
        return Declaration("find_package", "Boost", (command,), f"Boost::{component}")
    if module := known.pkg_config_name:
        prefix = "".join(letter if letter.isalnum() else "_" for letter in module).upper()
        check = f"pkg_check_modules({prefix} REQUIRED IMPORTED_TARGET {module})"
        return Declaration("pkg-config", module, ("find_package(PkgConfig REQUIRED)", check), f"PkgConfig::{prefix}")
    if known.link_name:
        return Declaration("library", known.link_name, (), known.link_name)
    if known.cmake_name:
        return Declaration("find_package", known.cmake_name, (f"find_package({known.cmake_name} REQUIRED)",), "")
    return None


def found_as(target: str) -> str:
    """The name for find_package that makes an imported target."""
    namespace = target.partition("::")[0]
    return next((name for name, found in FINDABLE.items() if found.link.startswith(f"{namespace}::")), namespace)
