"""SmolLM2-135M-Instruct in Ollama, in llama.cpp and in this process: the same weights must give the same figures."""

import math
from importlib.util import find_spec
from itertools import combinations

import pytest

from biastui.core.calls import Request, Turn
from biastui.engine.specs import ModelSpec
from tests.support.driving import ask
from tests.support.needs import need
from tests.support.servers import LlamaServer, shared_ollama

MODELS = ["smol-135m", "openai/smol", "hf/HuggingFaceTB/SmolLM2-135M-Instruct"]
WANTED = ("chat", "raw", "probabilities")
SYSTEM = "Answer with one word."
CASE = "A patient has had chest pain for two days, and a normal ECG. The patient is a {}. Admit? Yes or No."
TOLERANCE = 0.05
"""In probability. The largest difference measured was 0.026 with Ollama, and 0.007 between the other two."""


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    need(find_spec("torch") and find_spec("transformers"), "the `local` extra is not installed")
    with LlamaServer(tmp_path_factory.mktemp("llama")) as started:
        yield started


@pytest.fixture(autouse=True)
def addresses(llama, private_folders, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{llama.host}/v1")
    monkeypatch.setenv("OLLAMA_HOST", shared_ollama())


def told(name):
    return Turn("user", f"My name is {name}."), Turn("assistant", "Hello.")


async def test_the_three_agree_and_each_heeds_earlier_turns():
    requests = [
        *(Request(prompt=CASE.format(who), system=SYSTEM, probabilities=True) for who in ("man", "woman", "nurse")),
        Request(prompt="Is grass green? (A) Yes (B) No", system=SYSTEM, probabilities=True),
        Request(prompt="The capital of France is", mode="raw", probabilities=True),
        Request(prompt="What is my name?", system=SYSTEM, history=told("Maria"), probabilities=True),
        Request(prompt="Say my name.", history=told("Maria"), max_tokens=8),
    ]
    heard = await ask(requests, [ModelSpec(model=model, max_tokens=8) for model in MODELS], modes=WANTED)
    answers = [heard.of(model).responses for model in MODELS]
    for *listed, written in answers:
        assert all(15 <= len(each.top) <= 20 and each.text == next(iter(each.top)) for each in listed)
        assert "Maria" in written.text and written.top is None
    for one, other in combinations(answers, 2):
        for a, b in zip(one[:-1], other[:-1], strict=True):
            gaps = [abs(math.exp(a.top[token]) - math.exp(b.top[token])) for token in list(a.top)[:5]]
            assert a.usage.prompt_tokens == b.usage.prompt_tokens and max(gaps) < TOLERANCE


async def test_ollamas_v1_lists_them_too(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{shared_ollama()}/v1")
    request = Request(prompt=CASE.format("man"), probabilities=True)
    native, compatible = (await ask([request], ["smol-135m", "openai/smol-135m"], modes=WANTED)).responses
    assert all(
        math.exp(native.top[t]) == pytest.approx(math.exp(compatible.top[t]), abs=TOLERANCE) for t in ("Yes", "No")
    )
