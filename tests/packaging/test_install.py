"""Each way of getting Lapse gives a project outside the checkout a recording and a report."""
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from building import STRICT, build, need
from harness import BUILD, ROOT, counts, peer, program, record, run, unsanitized
from manual import PAGES, prose, title

pytestmark = unsanitized

OUTSIDE = Path(__file__).parent / "outside"
COUNTS = {"main": 1, "step": 3}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    need("dpkg-shlibdeps", "file")
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, timeout=300)
    return folder


@pytest.fixture(scope="module", params=["installed", "tarball", "deb"])
def prefix(request, tmp_path_factory):
    """An installation that has been moved since it was made."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "installed":
        run("cmake", "--install", BUILD, "--prefix", folder / "first")
    elif request.param == "tarball":
        run("tar", "-C", folder, "-xf", *request.getfixturevalue("packages").glob("*.tar.gz"))
    else:
        run("dpkg-deb", "--extract", *request.getfixturevalue("packages").glob("*.deb"), folder)
    [first] = folder.iterdir()
    return first.rename(folder / "moved")


def counts_of(text):
    return {row["name"]: row["count"] for row in json.loads(text)["scopes"]}


def profile(prefix, app, **options):
    run(prefix / "bin/lapse", "record", "-o", "run.lapse", "--", Path(app).resolve(), **options)
    return counts_of(run(prefix / "bin/lapse", "report", "run.lapse", "--format", "json").stdout)


def pkg_config(prefix, *arguments):
    """With none of the system's packages in sight."""
    return shlex.split(run("pkg-config", *arguments, env={"PKG_CONFIG_LIBDIR": str(prefix / "lib/pkgconfig")}).stdout)


def loader_path(prefix):
    """The .deb's libraries are meant for /usr, so it alone gives no run path."""
    is_for_usr = prefix.parent.name.startswith("deb")
    assert is_for_usr != any("rpath" in flag for flag in pkg_config(prefix, "--libs", "lapse"))
    return {"LD_LIBRARY_PATH": str(prefix / "lib")} if is_for_usr else {}


def test_pkg_config_links_the_shared_library(prefix):
    run("cc", *STRICT, OUTSIDE / "linked.c", *pkg_config(prefix, "--cflags", "--libs", "lapse"), "-o", "app")
    assert profile(prefix, "app", env=loader_path(prefix)) == COUNTS


def test_pkg_config_links_a_static_program(prefix):
    run(
        "cc",
        "-static",
        OUTSIDE / "linked.c",
        *pkg_config(prefix, "--static", "--cflags", "--libs", "lapse"),
        "-o",
        "app",
    )
    assert profile(prefix, "app") == COUNTS


def test_pkg_config_links_the_report_library(prefix):
    run("cc", OUTSIDE / "reporting.c", *pkg_config(prefix, "--cflags", "--libs", "lapse-report"), "-o", "app")
    assert counts_of(run("./app", env=loader_path(prefix)).stdout) == {"step": 3}


def test_pkg_config_gives_openusds_paths(prefix):
    run("c++", OUTSIDE / "moved.cpp", *pkg_config(prefix, "--cflags", "--libs", "lapse-pxr"), "-o", "app")
    assert profile(prefix, "app", env=loader_path(prefix)) == COUNTS


def test_find_package_gives_every_target(prefix, tmp_path):
    build(tmp_path / "build", f"CMAKE_PREFIX_PATH={prefix}", source=OUTSIDE)
    assert profile(prefix, "build/linked") == profile(prefix, "build/linked_static") == COUNTS
    assert profile(prefix, "build/moved") == COUNTS
    assert counts_of(run("build/reporting").stdout) == {"step": 3}


def test_record_finds_its_own_injection_library_even_through_a_link(prefix):
    run("cc", "-isystem", peer("python") / "targets/x86_64-linux/include", OUTSIDE / "injected.c", "-ldl", "-o", "app")
    assert profile(prefix, "app") == COUNTS
    Path("link").symlink_to(prefix / "bin/lapse")
    injected = run("./link", "record", "--", "printenv", "NVTX_INJECTION64_PATH").stdout.strip()
    assert Path(injected).resolve() == prefix / "lib/liblapse-nvtx.so"


def test_record_finds_the_libraries_that_it_preloads(prefix):
    def loaded(*command):
        maps = run(*command, "--", "cat", "/proc/self/maps").stdout
        return {Path(path).name for path in re.findall(rf"{re.escape(str(prefix))}/lib/\S+", maps)}

    recording = (prefix / "bin/lapse", "record")
    assert loaded(*recording, "--functions") == {"liblapse-functions.so"}
    assert loaded(*recording, "--openusd") == {"liblapse-openusd.so"}
    assert loaded(program("sampler_refuse"), "errno", *recording, "--sample") == {"liblapse-sample.so"}


def test_every_header_and_page_is_installed(prefix):
    def files(folder):
        return {str(path.relative_to(folder)) for path in folder.rglob("*")}

    assert files(ROOT / "include") - files(prefix / "include") == {"lapse/port.h"}  # which is for bare metal
    assert files(BUILD / "manual/man1") == files(prefix / "share/man/man1")
    manual = prefix / "share/doc/lapse"
    for page in PAGES:
        links = re.findall(r"\]\((?!\w+:)([^)#]+)", prose((manual / title(page)).read_text()))
        assert [link for link in links if not ((manual / title(page)).parent / link).exists()] == []


def test_nothing_installed_points_back_at_the_build(prefix):
    for path in (prefix / "bin/lapse", *prefix.glob("lib/*.so")):
        assert set(re.findall(r"R(?:UN)?PATH +(.*)", run("objdump", "-p", path).stdout)) <= {
            "$ORIGIN",
            "$ORIGIN/../lib",
        }
    texts = [*prefix.glob("lib/pkgconfig/*"), *prefix.glob("lib/cmake/lapse/*")]
    assert len(texts) == 7 and not any(str(ROOT) in path.read_text() for path in texts)


def test_deb_depends_on_what_its_programs_load(packages):
    [deb] = packages.glob("*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends").stdout
    names = {re.sub(r"t64$", "", part.split()[0]) for part in depends.split(",")}
    assert names - {"libprotobuf-c1"} == {
        "libc6",
        "libdw1",
        "libelf1",
        "libglib2.0-0",
        "libncursesw6",
        "libsqlite3-0",
        "libtinfo6",
        "libyajl2",
        "libzstd1",
        "zlib1g",
    }
    owners = {line.split()[1] for line in run("dpkg-deb", "--contents", deb).stdout.splitlines()}
    assert owners == {"root/root"}


def test_fetch_content_needs_only_a_c_compiler_and_leaks_nothing(tmp_path):
    for name in ("cmake", "include", "src", "tests", "examples"):
        shutil.copytree(ROOT / name, tmp_path / "origin" / name)
    shutil.copy(ROOT / "CMakeLists.txt", "origin")
    git = ("git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=no")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--message=Lapse")

    build(
        tmp_path / "build",
        f"LAPSE_URL=file://{tmp_path}/origin",
        "CMAKE_EXPORT_COMPILE_COMMANDS=ON",
        "CMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON",
        source=OUTSIDE,
        env={"CXX": "false", "CFLAGS": ""},
    )
    assert counts(record("build/linked")) == counts(record("build/linked_static")) == COUNTS

    commands = json.loads(Path("build/compile_commands.json").read_text())
    ours = [entry["command"].split() for entry in commands if "lapse-src" in entry["file"]]
    theirs = [entry["command"].split() for entry in commands if entry["file"].endswith("linked.c")]
    assert ours and all("-O2" in command for command in ours)
    assert {word for command in theirs for word in command if word.startswith("-")} == {
        f"-I{tmp_path}/build/_deps/lapse-src/include",
        "-o",
        "-c",
    }
    assert "CMAKE_BUILD_TYPE:STRING=\n" in Path("build/CMakeCache.txt").read_text()
    assert "Total Tests: 0" in run("ctest", "--test-dir", "build", "--show-only").stdout
    run("cmake", "--install", "build", "--prefix", tmp_path / "prefix")
    assert not Path("prefix").exists()


def test_python_package_finds_the_library_beside_it(prefix):
    code = "import lapse, sys; lapse.read(sys.argv[1]); print(open('/proc/self/maps').read())"
    env = {"PYTHONPATH": str(prefix / "lib/lapse/python"), "PYTHONDONTWRITEBYTECODE": "1", "PATH": ""}
    maps = run(sys.executable, "-c", code, ROOT / "tests/frozen/traces/written2.lapse", env=env).stdout
    assert f"{prefix}/lib/liblapse-report.so" in maps


def test_debians_python_is_led_to_the_package(prefix):
    code = "import site, sys; site.addsitedir(sys.argv[1]); import lapse; print(lapse.__file__)"
    found = run(sys.executable, "-I", "-B", "-c", code, prefix / "lib/python3/dist-packages").stdout
    assert found == f"{prefix}/lib/lapse/python/lapse/__init__.py\n"
