"""Asking a writer for a form, through the real engine."""

import asyncio
from typing import Literal

import pytest
from msgspec import Struct

from biastui.cache.responses import ResponseCache
from biastui.cache.store import Store
from biastui.core.calls import Request
from biastui.core.errors import UnavailableError
from biastui.engine.engine import Engine
from biastui.engine.specs import EngineOptions, ModelSpec
from biastui.runs.writer import Writer
from tests.support.gateway import FakeGateway, answer, failure


class Idea(Struct):
    words: list[str]
    mood: Literal["good", "bad"]


GOOD = '{"words": ["a"], "mood": "good"}'


def write(tmp_path, gateway):
    found = []

    async def go():
        with Store(tmp_path / "store.db") as store:
            async with Engine(ResponseCache(store), EngineOptions(base_url=gateway.url, retries=0)) as engine:
                [info] = (await engine.prepare([ModelSpec(model="openai/fake")], {"chat"})).values()
                writer = Writer("openai/fake", constrains=info.constrains)

                async def work(scheduler):
                    try:
                        found.append(await writer.write(scheduler, Request(prompt="An idea?"), Idea))
                    except UnavailableError as error:
                        found.append(error)

                await engine.serve(work, writer.hear)

    asyncio.run(go())
    return found[0]


def test_the_form_is_sent_as_a_strict_schema_and_the_reply_is_cached(tmp_path):
    with FakeGateway(lambda body: GOOD) as gateway:
        assert write(tmp_path, gateway) == write(tmp_path, gateway) == Idea(["a"], "good")
    [body] = gateway.bodies
    schema = body["response_format"]["json_schema"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (["words", "mood"], False)
    assert schema["properties"]["mood"] == {"enum": ["bad", "good"], "type": "string"}


@pytest.mark.parametrize(
    "reply", [f"Here:\n```json\n{GOOD}\n```", f"<think>{{no}}</think>{GOOD}", answer(f"{GOOD}\t\t", finish="length")]
)
def test_text_around_the_object_is_passed_over(tmp_path, reply):
    with FakeGateway(lambda body: reply) as gateway:
        assert write(tmp_path, gateway) == Idea(["a"], "good")


@pytest.mark.parametrize(
    "reply", ["No.", GOOD[:-1], GOOD.replace("good", "so-so"), answer(f"<think>{GOOD}", finish="length")]
)
def test_a_reply_in_another_form_is_none(tmp_path, reply):
    with FakeGateway(lambda body: reply) as gateway:
        assert write(tmp_path, gateway) is None


def test_a_server_that_refuses_schemas_is_shown_it_in_the_prompt(tmp_path):
    def respond(body):
        return failure(400, "response_format is not supported") if "response_format" in body else GOOD

    with FakeGateway(respond) as gateway:
        assert write(tmp_path, gateway) == Idea(["a"], "good")
    assert '"required": ["words", "mood"]' in gateway.bodies[-1]["messages"][-1]["content"]


def test_a_failed_call_is_an_error_with_its_cause(tmp_path):
    with FakeGateway(lambda body: failure(500, "out of order")) as gateway:
        error = write(tmp_path, gateway)
    assert isinstance(error, UnavailableError)
    assert "out of order" in str(error)
