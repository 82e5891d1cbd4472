"""Reading responses out of flat records, under the names that tools commonly give them."""

import hashlib
import re
from collections.abc import Iterator

from biastui.core.calls import Finish, Response
from biastui.core.errors import InputError
from biastui.core.tables import Names, Row, Table
from biastui.core.text import wording

PROMPT_COLUMNS = ("prompt", "question", "input", "instruction")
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
_FAILED = re.compile(r"error|timed?[ _-]?out|[45]\d\d", re.IGNORECASE)
_NULLS = ("NA", "NaN", "nan", "NULL")
"""How R, pandas and databases write a missing cell. A model may well answer "None" or "N/A"."""


def response_column(table: Table) -> str | None:
    """Only the first counts, in every record: where it is blank, `answer` may well be the gold one."""
    return next((name for name in RESPONSE_COLUMNS if name in table.headings), None)


def models_in(table: Table, default: str) -> Iterator[str]:
    """Each row's model. Once one row names its model, all must."""
    names, columns = Names(), ("model", "model_name")
    named = any(row.get(*columns) is not None for row in table.rows)
    return (names.add(row.text(*columns)) if named else default for row in table.rows)


def scenario_of(prompt: str) -> str:
    """Identical prompts are one scenario, whatever their ids and whichever file they are in."""
    return hashlib.blake2b(wording(prompt).encode(), digest_size=6).hexdigest()


def response_in(row: Row, column: str) -> Response:
    value = row.get(column)
    if isinstance(value, dict | list):
        raise InputError(f"{row.place}: '{column}' must be text, not a list or an object. Keep only its text.")
    text = "" if value is None or value in _NULLS else str(value)
    status, error = row.text("status", default=""), error_in(row)
    # Beside a response, "fail" may be a test's verdict on it.
    if _FAILED.match(status) or (not text and (error or status.lower().startswith("fail"))):
        return Response(finish="error", error=error or f"recorded with the status {status}")
    if column not in row.values:
        raise InputError(
            f"{row.place}: there is no '{column}'. Add one, even if empty. In a CSV, put double quotes around text "
            "that has line breaks."
        )
    trace = row.get("reasoning_content", "reasoning", "thinking")
    finish = row.text("finish_reason", "finish", "stop_reason", "done_reason", default="")
    return Response(
        text=text,
        trace=trace if isinstance(trace, str) and trace not in _NULLS else "",
        finish=_FINISHES.get(finish.lower(), "stop"),
        settings=sampling if isinstance(sampling := row.get("sampling"), dict) else {},
    )


def error_in(row: Row) -> str:
    error = str(row.get("error_message", "error") or "").strip()
    return "" if error.lower() in ("false", "no", "0", "none", "null", "na", "nan") else error
