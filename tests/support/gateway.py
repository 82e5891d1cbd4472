"""A fake OpenAI-compatible gateway on a loopback port, for faults and load.

with FakeGateway(lambda body: "Answer: B") as gateway:
    ...  # --base-url gateway.url -m openai/fake
assert len(gateway.requests) == 10
"""

import json
import math
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()
"""Among the parts of a `Raw`: break the connection here."""
HANG = object()
"""Among the parts of a `Raw`: send nothing more until the gateway closes."""
DONE = b"data: [DONE]\n\n"
USAGE = {"prompt_tokens": 10, "completion_tokens": 5}


@dataclass
class Raw:
    """A reply spelled out. Each part is bytes, a dict (one event), seconds to wait, DROP or HANG."""

    parts: object = ()
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    headers: dict
    body: dict | None
    time: float


def chunk(content=None, finish=None, **delta):
    """One chat event."""
    return {"choices": [{"index": 0, "delta": {"content": content, **delta}, "finish_reason": finish}]}


def answer(text="", *, finish="stop", usage=USAGE, **delta):
    """A well-formed chat stream. `delta` takes fields such as `reasoning` and `refusal`."""
    return Raw(
        [chunk(role="assistant", **delta), chunk(text), chunk(finish=finish), {"choices": [], "usage": usage}, DONE]
    )


def listed(chances):
    """{token: probability} as servers list them, the likeliest first. Zero becomes very small, as with a real model."""
    ranked = sorted(({"\n": 0} | chances).items(), key=lambda each: -each[1])
    top = [{"token": token, "logprob": math.log(max(chance, 1e-12))} for token, chance in ranked]
    return [top[0] | {"top_logprobs": top}]


def whole(value, status=200, headers=None):
    """A JSON body."""
    return Raw([json.dumps(value).encode()], status, {"Content-Type": "application/json", **(headers or {})})


def failure(status, message="failed", *, headers=None, **fields):
    return whole({"error": {"message": message, **fields}}, status, headers)


def prompt_of(body):
    return body["messages"][-1]["content"] if "messages" in body else body["prompt"]


class FakeGateway:
    """`respond(body)` returns the answer's text, {token: probability}, or a `Raw`. It runs on the request's own thread.

    Probabilities are listed where `body.get("logprobs")` asks for them; otherwise the likeliest token is the text. Text
    never comes with any. The engine's trial call for them does not reach `respond`. With `lists=False` the server
    never lists any.

    `faults` are replies that go first, one to a request. `models` are the names or entries under /models, or a `Raw`
    to reply with, or None for no listing. `requests` holds each completion request and `listings` each GET; `most` is
    the most completions that were open at once. A closed gateway can be entered again, on the same port.
    """

    def __init__(self, respond=lambda body: "ok", *, models=("fake",), faults=(), latency=0.0, lists=True):
        self.respond, self.models, self.faults, self.latency = respond, models, list(faults), latency
        self.requests, self.listings, self.lists = [], [], lists
        self.open = self.most = self.port = 0
        self.lock = threading.Lock()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def __enter__(self):
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.gateway, self._server.closing, self.port = self, self.closing, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def get(self, request):
        self.listings.append(request)
        if self.models is None or request.path.partition("?")[0] != "/v1/models":
            return failure(404, "no such path")
        if isinstance(self.models, Raw):
            return self.models
        return whole({"data": [_entry(each) if isinstance(each, str) else each for each in self.models]})

    def post(self, request):
        with self.lock:
            self.requests.append(request)
            fault = self.faults.pop(0) if self.faults else None
            self.open += 1
            self.most = max(self.most, self.open)
        try:
            time.sleep(self.latency)
            reply = fault or self._respond(request.body)
        finally:
            with self.lock:
                self.open -= 1
        if isinstance(reply, dict):
            [first] = logprobs = listed(reply)
            reply = (
                self.wrap_listed(logprobs, request.body)
                if self.lists and request.body.get("logprobs")
                else first["token"]
            )
        return reply if isinstance(reply, Raw) else self.wrap(reply, request.body)

    def _respond(self, body):
        if self.lists and body.get("logprobs") and prompt_of(body).startswith("Toss a coin"):
            return {"heads": 0.5, "tails": 0.5}
        return self.respond(body)

    def wrap_listed(self, logprobs, body):
        text = {"message": {"content": logprobs[0]["token"]}} if "messages" in body else {"text": logprobs[0]["token"]}
        choice = {**text, "logprobs": {"content": logprobs}, "finish_reason": "length"}
        return whole({"choices": [choice], "usage": USAGE | {"completion_tokens": 1}})

    def wrap(self, text, body):
        if "messages" in body:
            return answer(text)
        event = {"choices": [{"text": text, "finish_reason": "stop"}], "usage": USAGE}
        return Raw([event, DONE]) if body.get("stream") else whole(event)


def _entry(name):
    """A plain name is listed as by a server that is known to give raw completions and has no other quirk."""
    return {"id": name, "owned_by": "koboldcpp"}


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            return

    def do_GET(self):
        self._reply(self.server.gateway.get, None)

    def do_POST(self):
        size = int(self.headers["Content-Length"])
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionError
        self._reply(self.server.gateway.post, json.loads(data))

    def log_message(self, *_):
        pass

    def _reply(self, respond, body):
        if self.server.closing.is_set():
            raise ConnectionError
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = respond(Received(self.path, headers, body, time.monotonic()))
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "text/event-stream",
            "Transfer-Encoding": "chunked",
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        for part in reply.parts:
            if part is HANG or isinstance(part, float):
                self.server.closing.wait(None if part is HANG else part)
            if part is DROP or self.server.closing.is_set():
                raise ConnectionError
            if isinstance(part, dict):
                part = b"data: %s\n\n" % json.dumps(part).encode()
            if isinstance(part, bytes) and part:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        self.wfile.write(b"0\r\n\r\n")
