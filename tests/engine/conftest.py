import pytest

from tests.support.gateway import FakeGateway
from tests.support.servers import FakeOllama, free_port


@pytest.fixture(autouse=True)
def no_ollama(private_folders, monkeypatch):
    """The default address may be a real server's."""
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")


@pytest.fixture
def gateway(private_folders, monkeypatch):
    """Serves `openai/fake`."""
    with FakeGateway() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture
def ollama(no_ollama, monkeypatch):
    """Serves `fake`."""
    with FakeOllama() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.host)
        yield server
