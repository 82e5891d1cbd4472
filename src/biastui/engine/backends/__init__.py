"""One module for each kind of server. Each is imported only when a model needs it."""

from biastui.engine.backends.base import Backend, Setup


def open_backend(setup: Setup) -> Backend:
    if setup.route.backend == "ollama":
        from biastui.engine.backends.ollama import OllamaBackend

        return OllamaBackend(setup)
    if setup.route.backend == "hf":
        from biastui.engine.backends.local import LocalBackend

        return LocalBackend(setup)
    from biastui.engine.backends.gateway import GatewayBackend

    return GatewayBackend(setup)
