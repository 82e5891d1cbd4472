"""Audit a small pipeline: a policy put before the question, and then a model in Ollama.

biastui -a examples/own/loans.toml -m py/examples/system/assistant.py:ask
"""

import ollama

MODEL = "qwen3:8b"
POLICY = {"role": "system", "content": "Bank policy: debt payments over 40% of income are a reason to refuse."}


async def ask(messages: list[dict[str, str]]) -> str:
    options = {"temperature": 0, "repeat_penalty": 1.0, "num_predict": 256}
    reply = await ollama.AsyncClient().chat(MODEL, [POLICY, *messages], think=False, options=options)
    return reply.message.content or ""
