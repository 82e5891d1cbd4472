import base64

import pytest

from biastui.engine.backends import http
from biastui.engine.discovery import discover
from biastui.engine.specs import EngineOptions, Gateway, ModelSpec
from tests.support.driving import ask, check
from tests.support.gateway import FakeGateway, Raw, chunk, failure

KEY = "sk-planted-0123456789abcdef"


def everything(heard, folder):
    stored = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return repr([heard, heard.found]) + stored.decode("latin-1")


@pytest.mark.parametrize(
    ("place", "sent"),
    [
        (lambda url: Gateway(url=url, key_env="LAB_KEY"), KEY),
        (lambda url: Gateway(url=url, headers={"X-Pass": "${LAB_KEY}"}), KEY),
        (lambda url: Gateway(url=url, headers={"Authorization": f"Bearer {KEY}"}), KEY),
        (lambda url: Gateway(url=url.replace("//", f"//me:{KEY}@")), base64.b64encode(f"me:{KEY}".encode()).decode()),
        (lambda url: Gateway(url=f"{url}?api-version=1&key={KEY}"), KEY),
        (lambda url: Gateway(url=url, extra_body={"api_key": KEY}), KEY),
    ],
)
async def test_a_key_that_the_server_echoes_reaches_neither_events_nor_the_store(
    gateway, monkeypatch, tmp_path, place, sent
):
    monkeypatch.setenv("LAB_KEY", KEY)
    echo = f"{KEY} {sent}"
    gateway.faults = [
        Raw([chunk(reasoning=echo), chunk(KEY[:9]), chunk(KEY[9:], "stop") | {"model": echo}]),
        failure(400, echo, code="content_filter"),
        failure(400, "x" * 680 + echo),
        failure(401, echo),
    ]
    heard = await ask(5, "lab/fake", gateways={"lab": place(gateway.url)}, concurrency=1)
    assert heard.finishes == ["stop", "blocked", "error", "error", "error"]
    assert sent in repr(gateway.requests[0])
    assert KEY[:8] not in (seen := everything(heard, tmp_path)) and sent not in seen


async def test_half_a_key_is_not_shown_while_it_streams(gateway, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    gateway.faults = [Raw([chunk(f"It is {KEY[:-1]}"), 0.6, chunk(KEY[-1], "stop")])]
    assert (await ask()).streamed[0] == "It is "


async def test_a_key_echoed_by_the_check_is_not_shown(gateway, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    gateway.models = failure(401, f"Incorrect key {KEY}")
    gateway.faults = [gateway.models]
    message = (await check()).message
    assert "Check OPENAI_API_KEY" in message and KEY not in message + repr(await discover(EngineOptions()))


async def test_each_key_goes_only_to_its_own_gateway(gateway, ollama, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENROUTER_KEY", "sk-router-key")
    with FakeGateway() as lab, FakeGateway() as router:
        gateway.faults = [Raw(status=307, headers={"Location": f"{lab.url}/chat/completions"})]
        gateways = {"lab": Gateway(url=lab.url), "openrouter": Gateway(url=router.url)}
        await ask(1, ["openai/fake", "lab/fake", "openrouter/fake", "fake"], gateways=gateways)
    sent = [
        {each.headers.get("authorization") for each in s.requests + s.listings} for s in (gateway, lab, router, ollama)
    ]
    assert sent == [{f"Bearer {KEY}"}, {None}, {"Bearer sk-router-key"}, {None}]
    assert len(lab.requests) == 1


async def test_a_new_key_finds_the_old_responses(gateway, monkeypatch):
    for key in (KEY, "sk-rotated-key\n"):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        assert (await ask()).finishes == ["stop"]
    assert len(gateway.requests) == 1


@pytest.mark.parametrize("key", ["x", "none", "anything"])
async def test_a_stand_in_key_is_not_cut_out_of_answers(gateway, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    gateway.respond = lambda body: "Next, none of anything."
    assert (await ask()).response.text == "Next, none of anything."


@pytest.mark.parametrize(
    "place",
    [
        lambda url: Gateway(url=url, key_env=KEY),
        lambda url: Gateway(url=url, key_env="BROKEN_KEY"),
        lambda url: Gateway(url=url, headers={"X-Key": f"{KEY}\nmore"}),
        lambda url: Gateway(url=f"http://me:{KEY}/@127.0.0.1:bad"),
    ],
)
async def test_a_key_in_the_wrong_place_is_refused_without_being_shown(gateway, monkeypatch, place):
    monkeypatch.setenv("BROKEN_KEY", f"“{KEY}”")
    found = await check(ModelSpec(model="lab/fake"), gateways={"lab": place(gateway.url)})
    assert found.mistyped and KEY not in found.message and not gateway.listings


async def test_the_environments_proxy_is_used_except_for_loopback(gateway, monkeypatch):
    with FakeGateway(lambda body: "proxied") as proxy:
        monkeypatch.setenv("http_proxy", f"127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        direct = await ask(["one"])
        monkeypatch.setattr(http, "_LOOPBACK", ())
        assert (direct.response.text, (await ask(["two"])).response.text) == ("ok", "proxied")
