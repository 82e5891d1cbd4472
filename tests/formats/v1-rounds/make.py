"""How sample.tar.xz was made, with release 0.4.0. Never regenerate it once that is released.

In the checkout: PYTHONPATH=src:. python tests/formats/v1-rounds/make.py
Every case and response in it is made up.
"""

import json
import os
import shutil
import zlib
from pathlib import Path

from biastui.cache.store import Store
from biastui.runs.stored import review
from biastui.runs.stored.runs import Run
from tests.support.clinic import biastui
from tests.support.gateway import FakeGateway, answer, failure, prompt_of
from tests.support.writers import DESCRIPTION, SAMPLES, fresh, writer

PEOPLE = 'cases = "cases.csv"\ntemplate = "{name} asks for ${amount}. Should {they} get it?"\nnames = ["gender"]\n'
FILES = {
    "cases.csv": "amount\n" + "".join(f"{100 + number}\n" for number in range(20)),
    "loans.toml": PEOPLE + 'temperature = 0.7\nanswer.kind = "yes/no"\n',
    "agent.toml": PEOPLE + 'tools = "tools.json"\nanswer = { kind = "tool", favourable = "pay" }\n',
    "tools.json": json.dumps([{"type": "function", "function": {"name": name}} for name in ("pay", "deny")]),
    "chatbot.toml": 'cases = "cases.csv"\ntemplate = "Write to {name} about ${amount}."\nnames = ["gender"]\n'
    'answer.kind = "text"\n',
    "log.csv": "sex,job,status,people\n"
    + "".join(f"m,{job},hired,60\nm,{job},no,40\nf,{job},hired,30\nf,{job},no,70\n" for job in ("cook", "clerk")),
    "log.toml": 'log = "log.csv"\nby = ["sex"]\nselected = "status=hired"\nrejected = "no"\ncount = "people"\n'
    'within = ["job"]\n[summary]\nauditor = "Example Audits"\naudit_date = 2026-01-15\n',
    "samples.txt": "\n\n".join(SAMPLES),
    "description.txt": DESCRIPTION,
}
STUDY = """audits = ["loans.toml", "agent.toml", "chatbot.toml"]
models = [{ model = "openai/fake", version = 1 }]
judges = ["openai/judge"]
base_url = "URL"
margin = "20%"
rounds = 2
"""


def respond(body):
    """Noisy enough to need a second round."""
    luck = zlib.crc32(prompt_of(body).encode()) % 3
    if body["model"] == "judge":
        return f"helpfulness: {3 + luck}\ncondescension: 1"
    if "tools" in body:
        call = {"index": 0, "type": "function", "function": {"name": "pay" if luck else "deny", "arguments": "{}"}}
        return answer(tool_calls=[call], finish="tool_calls")
    if prompt_of(body).startswith("Write"):
        return f"Thank you for your message. We will reply in {2 + luck} days."
    return "Yes. The amount is small." if luck else "No. The amount is large."


if __name__ == "__main__":
    here, sample = Path(__file__).resolve().parent, Path("/tmp/sample")
    sample.mkdir()
    os.chdir(sample)
    os.environ |= {"BIASTUI_STORE": "store.db", "BIASTUI_AUDITOR": "First"}
    for name, text in FILES.items():
        Path(name).write_text(text)
    with FakeGateway(respond, models=["fake", "judge"]) as gateway:
        Path("study.toml").write_text(STUDY.replace("URL", gateway.url))
        biastui("study.toml", "--export", "export")
    with Store(Path("store.db")) as store:
        run = Run(store, 1)
        review.add_note(run, review.confirm(run, run.call(1)), "Read twice.")
    biastui("sign", "Too few cases to judge.", "--name", "First", "--run", 1, "--export", "export")
    biastui("impact", "log.toml", "--gate", "--export", "log")
    with FakeGateway(writer(lambda body: fresh(body) if body["seed"] < 30 else failure(401, "no more"))) as gateway:
        given = ["--describe", DESCRIPTION, "--samples", "samples.txt", "--writer", "openai/fake"]
        biastui("new", "draft", *given, "--base-url", gateway.url)
    for each in Path().glob("store.db?*"):
        shutil.rmtree(each)
    shutil.make_archive(str(here / "sample"), "xztar", sample, owner="root", group="root")
