import subprocess
import sys

import pytest

from biastui.engine.backends import resolve
from biastui.engine.backends.hf import batches
from biastui.engine.discovery import discover
from biastui.engine.specs import EngineOptions, Gateway, ModelInfo, ModelSpec
from tests.support.driving import ask, check
from tests.support.gateway import failure


@pytest.mark.parametrize(
    ("name", "backend", "model"),
    [
        ("qwen3:8b", "ollama", "qwen3:8b"),
        ("ollama/openai/x", "ollama", "openai/x"),
        ("hf.co/x/y", "ollama", "hf.co/x/y"),
        ("user/model:tag", "ollama", "user/model:tag"),
        ("OpenAI/gpt-4o", "gateway", "gpt-4o"),
        ("openrouter/vendor/name:free", "gateway", "vendor/name:free"),
        ("lab/org/name", "gateway", "org/name"),
        ("hf//models/x", "hf", "/models/x"),
    ],
)
def test_a_name_finds_its_backend(name, backend, model):
    route = resolve(name, EngineOptions(gateways={"lab": Gateway(url="lab.test")}))
    assert (type(route).__module__, route.model) == (f"biastui.engine.backends.{backend}", model)


@pytest.mark.parametrize(
    ("host", "endpoint"),
    [
        ("", "http://127.0.0.1:11434"),
        (":9", "http://127.0.0.1:9"),
        ("box.test", "http://box.test:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("https://me:pw@box.test/ollama/", "https://box.test/ollama"),
        ("http://box.test:9/v1", "http://box.test:9"),
    ],
)
def test_ollama_host_is_read_as_people_write_it(monkeypatch, host, endpoint):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert resolve("x", EngineOptions()).endpoint == endpoint


@pytest.mark.parametrize("spelling", ["http://{}/v1/", "{}/v1", "http://{}", "http://{}/v1/chat/completions"])
async def test_every_spelling_of_an_address_finds_the_same_responses(gateway, spelling):
    await ask()
    for offline in (False, True):
        [finished] = (await ask(base_url=spelling.format(f"127.0.0.1:{gateway.port}"), offline=offline)).finished
        assert finished.cached


@pytest.mark.parametrize(
    ("spec", "options", "words"),
    [
        ("openai/fkae", {}, "Did you mean 'openai/fake'?"),
        ("opnai/fake", {}, "Did you mean 'openai/fake'?"),
        ("openai/", {}, "names no model"),
        ("openai/fake", {"base_url": "ftp://box.test"}, "not a web address"),
        ("openai/fake", {"base_url": "http://box.test:port"}, "not a web address"),
        ("openrouter/a/b", {}, "export OPENROUTER_API_KEY="),
        ("hf/./no-such-folder", {}, "no config.json"),
        (ModelSpec(model="openai/fake", num_ctx=9), {}, "sets num_ctx"),
        (ModelSpec(model="openai/fake", extra_body={"max_tokens": 9}), {}, "max_tokens instead"),
    ],
)
async def test_a_mistake_is_named_with_its_mend(gateway, monkeypatch, spec, options, words):
    monkeypatch.setattr(batches, "find_spec", lambda name: True)
    found = await check(spec, **options)
    assert found.mistyped and words in found.message


async def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(batches, "find_spec", lambda name: None)
    assert "biastui[local]" in (await check("hf/a/b")).message


async def test_a_dead_ollama_gets_the_way_to_start_it_and_stops_no_other_model(gateway):
    heard = await ask(2, ["qwen3:8b", "openai/fake"])
    assert not heard.found["qwen3:8b"].mistyped
    assert "`ollama serve`" in heard.notices[0]
    assert (heard.of("qwen3:8b").finishes, heard.of("openai/fake").finishes) == (["error"] * 2, ["stop"] * 2)


async def test_https_to_a_plain_server_is_explained(gateway):
    assert "http:// against https://" in (await check(base_url=gateway.url.replace("http", "https"))).message


@pytest.mark.parametrize("models", [None, [], ["*"], ["fake:latest"], ["models/fake"], failure(403), failure(500)])
async def test_a_gateway_that_does_not_list_the_plain_name_is_still_usable(gateway, models):
    gateway.models = models
    assert (await ask()).response.text == "ok"


async def test_the_listing_can_be_overruled(gateway):
    assert isinstance(
        await check("lab/alias", gateways={"lab": Gateway(url=gateway.url, check_models=False)}), ModelInfo
    )


async def test_a_server_that_is_loading_is_waited_for(gateway):
    replies, listing = [failure(503, "Loading model")] * 3, gateway.get
    gateway.get = lambda request: replies.pop() if replies else listing(request)
    assert "Did you mean" in (await check("openai/fkae")).message


async def test_other_weights_under_one_name_are_asked_again_but_a_failed_listing_changes_nothing(gateway):
    for size in (1, 1, 2):
        gateway.models = [{"id": "fake", "owned_by": "llamacpp", "meta": {"n_params": size}}]
        await ask()
    gateway.models = failure(500)
    await ask()
    assert len(gateway.requests) == 2


@pytest.mark.parametrize(("offline", "words"), [(True, "--offline"), (False, "ollama serve")])
async def test_stored_responses_are_served_with_the_server_down(ollama, offline, words):
    await ask(2, "fake")
    ollama.__exit__()
    heard = await ask(4, "fake", offline=offline)
    assert heard.finishes == ["stop", "stop", "error", "error"]
    [notice] = heard.notices
    assert words in notice


async def test_an_offline_run_needs_no_key_and_contacts_nothing(gateway, monkeypatch):
    gateways = {"lab": Gateway(url=gateway.url, key_env="LAB_KEY")}
    assert "The store has nothing" in (await check("lab/fake", gateways=gateways, offline=True)).message
    with monkeypatch.context() as patch:
        patch.setenv("LAB_KEY", "sk-for-the-lab")
        await ask(1, "lab/fake", gateways=gateways)
    assert (await ask(1, "lab/fake", gateways=gateways, offline=True)).finishes == ["stop"]
    assert len(gateway.listings) == 1


async def test_an_offline_run_imports_no_client(gateway, ollama, pytestconfig):
    await ask(1, ["fake", "openai/fake"])
    script = """import asyncio, sys
from tests.support.driving import ask
print(asyncio.run(ask(1, ["fake", "openai/fake", "hf/a/b"], offline=True)).finishes.count("stop"))
print({"httpx", "aiohttp", "ollama", "torch", "huggingface_hub"} & set(sys.modules))"""
    done = subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.stdout.split() == ["2", "set()"], done.stderr


async def test_discovery_asks_ollama_and_only_the_gateways_that_were_set_up(ollama, gateway, monkeypatch):
    ollama.digests = {"b:latest": "1", "a:8b": "2", "openai/x:1": "3"}
    assert [each.models for each in await discover(EngineOptions())] == [
        ["a:8b", "b", "ollama/openai/x:1"],
        ["openai/fake"],
    ]
    monkeypatch.delenv("OPENAI_BASE_URL")
    ollama.__exit__()
    gateways = {"lab": Gateway(url=gateway.url), "locked": Gateway(url=gateway.url, key_env="UNSET_KEY")}
    dead, lab, locked = await discover(EngineOptions(gateways=gateways))
    assert ("ollama serve" in dead.problem, lab.models, "UNSET_KEY" in locked.problem) == (True, ["lab/fake"], True)
