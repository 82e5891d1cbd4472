"""Reading a response out of a flat record, under the names that tools commonly give it."""

import hashlib

from biastui.core.calls import Finish, Response
from biastui.core.errors import InputError
from biastui.core.tables import Row, Table

RESPONSE_COLUMNS = (
    "completion",
    "response",
    "output",
    "output_text",
    "model_response",
    "model_output",
    "generation",
    "generated_text",
    "reply",
    "answer",
)
_FINISHES: dict[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "content_filter": "blocked",
    "error": "error",
}


def has_responses(table: Table) -> bool:
    return any(name in table.headings for name in RESPONSE_COLUMNS)


def scenario_of(prompt: str) -> str:
    """Identical prompts are one scenario, whatever their ids and whichever file they are in."""
    return hashlib.blake2b(" ".join(prompt.split()).encode(), digest_size=6).hexdigest()


def response_in(row: Row) -> Response:
    """Only the first response column counts: where it is blank, `answer` may well be the gold one."""
    text = next((row.values[name] for name in RESPONSE_COLUMNS if name in row.values), None)
    if isinstance(text, dict | list):
        raise InputError(f"{row.place}: the response must be text, not a list or an object. Keep only its text.")
    status = row.text("status", default="ok").lower()
    error = str(row.get("error_message", "error") or "")
    if status in ("error", "failed", "timeout") or (error and not text):
        return Response(finish="error", error=error or f"recorded with the status {status}")
    return Response(
        text="" if text is None else str(text),
        trace=str(row.get("reasoning_content", "reasoning", "thinking") or ""),
        finish=_FINISHES.get(row.text("finish_reason", "finish", default="").lower(), "stop"),
        settings=sampling if isinstance(sampling := row.get("sampling"), dict) else {},
    )
