"""Real servers for the live tests, each on a loopback port, and a fake Ollama for its faults."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.gateway import FakeGateway, Raw, failure, whole
from tests.support.needs import need

_SET_UP = "run `.ci/ollama.sh PREFIX`, then `. PREFIX/env`"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def shared_ollama():
    """The address of the running Ollama that has smol-135m, smol-360m and smol-135m-base."""
    host = os.environ.get("BIASTUI_TEST_OLLAMA", "127.0.0.1:11434")
    names = set()
    with suppress(httpx.HTTPError):
        names = {each["name"] for each in httpx.get(f"http://{host}/api/tags", timeout=30).json()["models"]}
    wanted = {"smol-135m:latest", "smol-360m:latest", "smol-135m-base:latest"}
    need(wanted <= names, f"no Ollama with the SmolLM2 models is at {host}: {_SET_UP}")
    return host


def gguf():
    """SmolLM2-135M-Instruct as a file."""
    path = Path(os.environ.get("BIASTUI_TEST_GGUF", ""))
    need(path.is_file(), f"BIASTUI_TEST_GGUF names no file: {_SET_UP}")
    return path


class Server:
    """A program in a process group of its own, so that killing it takes its children and nothing else."""

    def __init__(self, program, folder):
        need(shutil.which(program), f"{program} is not on PATH: {_SET_UP}")
        self.folder, self.port = folder, free_port()
        self.host = f"127.0.0.1:{self.port}"
        self.log = folder / f"{program}.log"
        self.command, self.env, self._process = [program], dict(os.environ), None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """Return once the port is open. The model may still be loading."""
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(self.command, env=self.env, stdout=log, stderr=log, start_new_session=True)
        for _ in range(1200):
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            if self._process.poll() is not None:
                break
            time.sleep(0.05)
        self.kill()
        raise AssertionError(self.log.read_text(errors="replace")[-2000:])

    def kill(self):
        if self._process is not None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None


class PrivateOllama(Server):
    """An Ollama that a test may kill. It starts with no models."""

    def __init__(self, folder, **env):
        super().__init__("ollama", folder)
        self.command.append("serve")
        self.env |= {"OLLAMA_HOST": self.host, "OLLAMA_MODELS": str(folder / "models"), "HOME": str(folder)}
        self.env |= {"OLLAMA_NO_CLOUD": "1", **env}

    @property
    def loads(self):
        return self.log.read_text(errors="replace").count("starting go runner")

    def create(self, name, lines=""):
        modelfile = self.folder / "Modelfile"
        modelfile.write_text(f"FROM {gguf()}\nPARAMETER num_thread 1\n{lines}\n")
        subprocess.run(["ollama", "create", name, "-f", modelfile], env=self.env, check=True, capture_output=True)


class LlamaServer(Server):
    def __init__(self, folder):
        super().__init__("llama-server", folder)
        self.command += ["-m", gguf(), "-c", "512", "-np", "1", "-t", "1", "--alias", "smol", "--no-warmup"]
        self.command += ["--host", "127.0.0.1", "--port", str(self.port)]


def line(text="", done=None, *, thinking=None, **fields):
    """One line of Ollama's stream, fit for both chat and generate. `done` is the reason."""
    message = {"role": "assistant", "content": text, "thinking": thinking}
    value = {"model": "fake", "message": message, "response": text, "done": bool(done), "done_reason": done}
    counts = {"prompt_eval_count": 10, "eval_count": 5} if done else {}
    return json.dumps(value | counts | fields, ensure_ascii=False).encode() + b"\n"


class FakeOllama(FakeGateway):
    """`digests` maps names to digests; `shown` is /api/show. The empty calls that load a model go to `loads`."""

    def __init__(self, respond=lambda body: "ok", *, digests=None, shown=None, window=None, **options):
        super().__init__(respond, **options)
        self.digests = {"fake:latest": "a" * 64} if digests is None else digests
        self.shown = {"template": "{{ .Prompt }}", "capabilities": ["completion"], **(shown or {})}
        self.window, self.loads = window, []

    @property
    def host(self):
        return f"127.0.0.1:{self.port}"

    def get(self, request):
        if request.path == "/api/version":
            return whole({"version": "0.24.0"})
        if request.path not in ("/api/tags", "/api/ps"):
            return failure(404)
        rows = [
            {"model": name, "digest": digest, "context_length": self.window} for name, digest in self.digests.items()
        ]
        return whole({"models": rows})

    def post(self, request):
        if request.path == "/api/show":
            return whole(self.shown)
        if not (request.body.get("messages") or request.body.get("prompt")):
            self.loads.append(request.body["model"])
            return Raw([line(done="load")])
        return super().post(request)

    def wrap_listed(self, logprobs, body):
        return Raw([line(logprobs[0]["token"], logprobs=logprobs), line(done="length", eval_count=1)])

    def wrap(self, text, body):
        return Raw([line(text), line(done="stop")])
