"""The compiler's flags for a program that uses OpenUSD."""
import pytest
from harness import peer


@pytest.fixture(scope="session")
def openusd():
    prefix = peer("python")
    return (
        *("-std=c++17", "-Wno-deprecated", "-isystem", prefix / "include", "-isystem", prefix / "include/python3.11"),
        *("-L", prefix / "lib", f"-Wl,-rpath,{prefix}/lib"),
        *(f"-lusd_{name}" for name in ("trace", "tf", "js", "arch", "python")),
        *("-ltbb", "-lpython3.11", "-pthread"),
    )
