"""Asking a model to write something in a given form. What it writes is only ever decoded, as data."""

import json
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from biastui.core.calls import Request, Response
from biastui.core.errors import UnavailableError
from biastui.engine.events import Event, Finished, Job
from biastui.engine.scheduler import Scheduler
from biastui.readers.trace import to_reply

T = TypeVar("T")


class _Awaited(Struct):
    """The tag of a writer's job, where its end is left."""

    finished: Finished | None = None


class Writer:
    """One model that `Engine.prepare` has checked for chat. The scheduler's listener must pass events to `hear`."""

    def __init__(self, label: str, *, constrains: bool) -> None:
        """`constrains` is from its `ModelInfo`. A model that cannot be held to a schema is shown it in the prompt."""
        self.label, self._constrains = label, constrains

    def hear(self, event: Event) -> bool:
        """Whether the event is the end of one of the writer's calls."""
        if isinstance(event, Finished) and isinstance(event.job.tag, _Awaited):
            event.job.tag.finished = event
            return True
        return False

    async def write(self, scheduler: Scheduler, request: Request, form: type[T]) -> T | None:
        """The reply as a `form`, which is a flat msgspec Struct, or None where it is cut off or has another form.

        A server does not show the schema to its model, so the prompt should name the fields. Any number of tasks may
        write at once. Raises UnavailableError where the call fails or the budget is spent.
        """
        schema = _schema_of(form)
        finished = await self._ask(scheduler, replace(request, schema=schema)) if self._constrains else None
        if finished is None or finished.lasting:  # A gateway shows only by refusing that it takes no schema.
            shown = f"{request.prompt}\n\nReply with one JSON object that follows this schema: {json.dumps(schema)}"
            finished = await self._ask(scheduler, replace(request, prompt=shown))
        if finished.response.finish == "error":
            raise UnavailableError(f"{self.label} could not be asked. {finished.response.error}")
        return _decoded(finished.response, form)

    async def _ask(self, scheduler: Scheduler, request: Request) -> Finished:
        awaited = _Awaited()
        await scheduler.ask(self.label, [Job(request, awaited)])
        assert awaited.finished is not None, "The listener did not pass the event to `hear`."
        return awaited.finished


def _schema_of(form: type) -> dict[str, Any]:
    """In the strict layout that every server takes: no references, and every field required."""
    [whole] = msgspec.json.schema_components([form])[1].values()
    properties = whole["properties"]
    for each in properties.values():
        if "enum" in each:
            each["type"] = "string"
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _decoded(response: Response, form: type[T]) -> T | None:
    """The token limit may fall after the object, since a model that is held to a schema can go on with blank lines."""
    reply = to_reply(response)
    if response.finish not in ("stop", "length") or (reply.cut and not reply.answer.strip()):
        return None
    text = reply.answer.strip() or reply.reasoning  # Some servers file all that a schema held as reasoning.
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
        return msgspec.convert(value, form)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None
