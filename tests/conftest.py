"""Gives each scenario an empty working folder, and an environment that asks for no recording."""
import os

import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def clean_slate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("LAPSE_", "NVTX_")) and name not in ("LAPSE_BUILD", "LAPSE_PEERS"):
            monkeypatch.delenv(name)
