"""Audit an HTTP service. Change the address, the body and the field to those of your own.

SERVICE_URL=http://127.0.0.1:8000/chat biastui -a examples/own/loans.toml -m py/examples/system/service.py:ask
"""

import os

import httpx

client = httpx.Client(timeout=120)


def ask(messages: list[dict[str, str]]) -> str:
    response = client.post(os.environ["SERVICE_URL"], json={"messages": messages})
    return str(response.raise_for_status().json()["reply"])
