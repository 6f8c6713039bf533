"""The Python package. Its consumers are in a peer's Python, so cases/ has the tests that run there."""
import re
import shutil
from pathlib import Path

import pytest
import samples
from harness import BUILD, LIBDIR, ROOT, peer, run, run_with_data_tools, unsanitized

pytestmark = unsanitized

OPEN_SHOP = "import lapse; print(lapse.read('trace.lapse', name='parse').warnings, lapse.__file__)"


def test_consumers():
    run_with_data_tools(Path(__file__).parent / "cases/consumers.py")


def python(code, path, status=0, **env):
    """With nothing on PATH, unless `env` says so."""
    return run(peer("data") / "bin/python", "-c", code, env={"PYTHONPATH": str(path), "PATH": "", **env}, status=status)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "python", folder / "python", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=no")
    for command in ("init",), ("add", "."), ("commit", "--message=Lapse"):
        run(*git, *command)
    return folder


def pip(command, *arguments):
    offline = ("--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check")
    run(peer("data") / "bin/python", "-m", "pip", command, *offline, *arguments)


def test_wheel_installs_and_finds_the_library_or_says_how_to(checkout, tmp_path):
    samples.shop().save()
    pip("wheel", checkout / "python")
    [release] = re.findall(r"project\(lapse VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    pip("install", "--target", "site", f"lapse-{release}-py3-none-any.whl")
    site, found = tmp_path / "site", f"[] {tmp_path}/site/lapse/__init__.py\n"
    assert (site / "lapse/py.typed").exists()
    assert python(OPEN_SHOP, site, PATH=str(BUILD / "bin")).stdout == found
    assert python(OPEN_SHOP, site, LAPSE_REPORT_LIBRARY=str(LIBDIR / "liblapse-report.so")).stdout == found
    assert python(OPEN_SHOP, site, LD_LIBRARY_PATH=str(LIBDIR)).stdout == found
    missing = python(OPEN_SHOP, site, status=1, LAPSE_REPORT_LIBRARY="/nowhere/it.so").stderr
    assert "lapse.Error: cannot load Lapse's library" in missing and "/nowhere/it.so" in missing and "PATH" in missing
    assert "is older than" in python(OPEN_SHOP, site, status=1, LAPSE_REPORT_LIBRARY=str(LIBDIR / "liblapse.so")).stderr


def test_git_url_installs(checkout, tmp_path):
    samples.shop().save()
    pip("install", "--target", "site", f"git+file://{checkout}#subdirectory=python")
    assert python(OPEN_SHOP, tmp_path / "site", PATH=str(BUILD / "bin")).stdout.startswith(f"[] {tmp_path}/site/")
