"""The floor: stream every prompt's answer with aiohttp, and neither store nor score it.

python bare.py PROMPTS.jsonl URL IN_FLIGHT FIELDS MODEL...

URL is a gateway's /chat/completions or Ollama's /api/chat. FIELDS is JSON for each request. The models go in turn.
"""

import asyncio
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import aiohttp


async def ask(session: aiohttp.ClientSession, url: str, body: dict[str, object], prompts: Iterator[str]) -> None:
    for prompt in prompts:
        async with session.post(url, json=body | {"messages": [{"role": "user", "content": prompt}]}) as response:
            parts = []
            async for line in response.content:
                if line.startswith(b"data: {"):
                    parts.append(json.loads(line[6:])["choices"][0]["delta"].get("content", ""))
                elif line.startswith(b"{"):
                    parts.append(json.loads(line)["message"]["content"])
        assert parts


async def main(path: str, url: str, in_flight: str, fields: str, *models: str) -> None:
    prompts = [json.loads(line)["input"] for line in Path(path).read_text().splitlines()]
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), raise_for_status=True) as session:
        for model in models:
            body, left = {"model": model, "stream": True, **json.loads(fields)}, iter(prompts)
            await asyncio.gather(*(ask(session, url, body, left) for _ in range(int(in_flight))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
