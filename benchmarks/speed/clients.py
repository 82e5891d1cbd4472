"""Each client's command, and the timing of a whole process. Commands run in the folder that holds the work."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.gateway import MODEL
from benchmarks.speed.work import CASES, PROMPTS

Command = Sequence[object]

BIASTUI = Path(sys.executable).with_name("biastui")
STORE = "store.db"

_UNSET = ("PYTHONDONTWRITEBYTECODE", "OPENAI_", "OLLAMA_")
_OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": "hf", "LOCAL_API_KEY": "none"}
_LM_EVAL_TASK = {
    "task": "speed",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": PROMPTS}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "input",
    "doc_to_target": "target",
    "generation_kwargs": {"until": [], "temperature": 0},
    "metric_list": [{"metric": "exact_match"}],
}
_INSPECT_TASK = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes
from inspect_ai.solver import generate

@task
def speed():
    return Task(dataset=json_dataset("{PROMPTS}"), solver=generate(), scorer=includes())
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s CPU)"


def timed(command: Command, folder: Path, **variables: str) -> Cost:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_UNSET)} | _OFFLINE | variables
    log, words = folder / "client.log", list(map(str, command))
    with log.open("wb") as output:
        start = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, used = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{log.read_text(errors='replace')[-3000:]}")
    return Cost(wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def audit(*options: object) -> Command:
    return [BIASTUI, "--data", CASES, "--store", STORE, "--export", "report", *options]


def loop(url: str, in_flight: int, fields: dict[str, object], *models: str) -> Command:
    return [
        sys.executable,
        "-P",
        Path(__file__).with_name("bare.py"),
        PROMPTS,
        url,
        in_flight,
        json.dumps(fields),
        *models,
    ]


def biastui(url: str, in_flight: int) -> Command:
    return audit("-m", f"openai/{MODEL}", "--base-url", url, "--concurrency", in_flight)


def bare(url: str, in_flight: int) -> Command:
    return loop(f"{url}/chat/completions", in_flight, {}, MODEL)


def lm_eval(program: Path, folder: Path, url: str, in_flight: int) -> Command:
    """It does not stream, and runs here without its response cache."""
    (folder / "speed.yaml").write_text(json.dumps(_LM_EVAL_TASK))
    model = f"model={MODEL},base_url={url}/chat/completions,num_concurrent={in_flight},tokenized_requests=False"
    return [
        *(program, "--model", "local-chat-completions", "--model_args", model, "--apply_chat_template"),
        *("--tasks", "speed.yaml", "--output_path", "lm-eval", "--log_samples"),
    ]


def inspect(program: Path, folder: Path, url: str, in_flight: int) -> Command:
    """With no display and no real-time log, which is its faster way."""
    (folder / "speed.py").write_text(_INSPECT_TASK)
    return [
        *(program, "eval", "speed.py", "--model", f"openai-api/local/{MODEL}", "--model-base-url", url),
        *("--max-connections", in_flight, "--display", "none", "--no-log-realtime"),
    ]
