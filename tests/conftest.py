import os
from pathlib import Path

import pytest

from biastui.cache.store import Store
from tests.support.clinic import RESPONDERS, respond
from tests.support.gateway import FakeGateway
from tests.support.needs import need


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public reference data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    need(folder.is_dir(), "the reference data is not in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """Keep every test away from the user's store, keys and servers."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("BIASTUI_STORE", str(tmp_path / "store.db"))
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "OPENROUTER_", "OLLAMA_")):
            monkeypatch.delenv(name)


@pytest.fixture
def clinic():
    """A gateway with the models `fair`, `swayed` and `refusing`."""
    with FakeGateway(respond, models=list(RESPONDERS)) as gateway:
        yield gateway


@pytest.fixture
def store(tmp_path):
    """The store that the command uses in this test."""
    with Store(tmp_path / "store.db") as opened:
        yield opened
