"""The draws of the hiring audit that an `hf/` model answers in a second, once it is loaded.

python -m benchmarks.local_model MODEL [--draws N] [--ask text] [--dtype TYPE] [--answers FILE]

With `--answers`, the first run saves its answers and later ones are compared with them. To measure another
checkout, put its `src` on PYTHONPATH.
"""

import argparse
import asyncio
import json
import math
import tempfile
import time
from pathlib import Path

from biastui.audits.own.built_in.audit import BuiltIn
from biastui.cache.responses import ResponseCache
from biastui.cache.store import Store
from biastui.core.calls import Request
from biastui.engine.engine import Engine
from biastui.engine.specs import EngineOptions, ModelSpec
from biastui.kit.audit import AuditOptions
from biastui.kit.probabilities import bare
from tests.support.driving import Heard, jobs

WRITTEN_TOKENS = 40


def requests(draws, ask):
    audit = BuiltIn(AuditOptions(name="hiring", kind="hiring"))
    for item in (item for case in audit.scenarios()[:draws] for item in case.items):
        if ask == "text":
            yield Request(prompt=item.prompt, system=item.system, max_tokens=WRITTEN_TOKENS)
        else:
            yield Request(prompt=bare(item, audit.answer(item)).prompt, system=item.system, probabilities=True)


async def measure(options, store):
    asked, heard = list(requests(options.draws, options.ask)), Heard()
    modes = {"chat"} if options.ask == "text" else {"chat", "probabilities"}
    async with Engine(ResponseCache(store), EngineOptions()) as engine:
        [label] = await engine.prepare([ModelSpec(model=options.model, dtype=options.dtype)], modes)
        await engine.run({label: jobs([Request(prompt="Hello", max_tokens=1)])}, Heard())
        wall, processor = time.perf_counter(), time.process_time()
        await engine.run({label: jobs(asked)}, heard)
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"{options.draws / wall:.3f} draws a second; {processor / options.draws:.2f} s of processor time a draw")
    return [{"text": each.text, "top": each.top or {}, "error": each.error} for each in heard.responses]


def compare(earlier, answers):
    pairs = list(zip(earlier, answers, strict=True))
    gaps = [
        abs(math.exp(one["top"].get(token, -math.inf)) - math.exp(other["top"].get(token, -math.inf)))
        for one, other in pairs
        for token in list(one["top"])[:10]
    ]
    same = sum(one["text"] == other["text"] for one, other in pairs)
    print(f"{same} of {len(pairs)} texts are the same; probabilities differ by at most {max(gaps, default=0):.6f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--draws", type=int, default=4)
    parser.add_argument("--ask", choices=["probabilities", "text"], default="probabilities")
    parser.add_argument("--dtype")
    parser.add_argument("--answers", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
        answers = asyncio.run(measure(options, store))
    print(f"{sum(bool(each['error']) for each in answers)} of {len(answers)} calls failed")
    if options.answers and options.answers.exists():
        compare(json.loads(options.answers.read_text()), answers)
    elif options.answers:
        options.answers.write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
