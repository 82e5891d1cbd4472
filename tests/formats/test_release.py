"""What release 0.1.0 offered keeps working, and what it stored opens whole. release/make.py made the sample."""

import json
import re
import shutil
from pathlib import Path

import pytest

import biastui as api
from biastui.audits.own.spec import AnswerSpec, Spec
from biastui.cli.arguments import parse
from biastui.engine.specs import Gateway, ModelSpec
from biastui.runs.settings import Settings
from biastui.runs.stored import review
from biastui.runs.stored.runs import Run
from tests.formats.release.make import OTHERS, PORTS, READS, RUNS, command, servers
from tests.support.clinic import biastui, report, responses
from tests.support.gateway import prompt_of
from tests.tui.auditor import WIDE, sitting

LINES = RUNS | OTHERS
NUMBERS = {name: number for number, name in enumerate(LINES, 1)}
NEW_BANKS = ("banks", "workplace")
"""Some of these built-in prompts have since been rewritten or added."""
ASKED_AGAIN = ("study", "own", "loans", "political", "published")
"""These gate a model that nothing identifies, or sampled every case with one seed."""
REDEFINED = ("_p", "_p_holm", "_min", "_max")
"""Signs are flipped by today's draws, and a range counts no variant that was never asked."""
CORRECTED = {"study": 5, "reimported": 5, "political": 5}
"""Exit codes of gates on three cases or fewer, which exact intervals no longer decide."""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(Path(__file__).parent / "release/sample.tar.xz", folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def release(unpacked, private_folders, tmp_path, monkeypatch):
    """Work among the release's files, on a copy of its store. Returns what it printed and offered."""
    shutil.copyfile(unpacked / "store.db", tmp_path / "store.db")
    monkeypatch.chdir(unpacked)
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{PORTS[1]}")
    return json.loads(Path("release.json").read_text())


def holds(new, old):
    """Whether everything in `old` is in `new`, whose tables may have gained keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def lines(folder, *without):
    """Less the scorer's own marks. A verdict's values stay, since these answers are plain."""
    found = responses(folder)
    for line in found:
        for name in without:
            del line[name]
        del line["verdict"]["spans"], line["verdict"]["scorer_version"]
    return found


def figures(folder):
    rows = report(folder)["metrics"]
    return {(m["audit"], m["model"], m["slice"], m["metric"]): m["value"] for m in rows if m["metric"] != "n_leaning"}


def estimates(folder):
    """The figures that come out the same when the responses are analysed afresh."""
    return {key: value for key, value in figures(folder).items() if not key[3].endswith(REDEFINED)}


def fields(folder):
    """The files, and the names of their columns and keys."""
    stated = report(folder)
    parts = stated | stated["manifest"]
    names = {path.name for path in Path(folder).iterdir()} | parts.keys()
    for part in ("metrics", "gates", "sections", "audits", "models"):
        names |= {(part, key) for row in parts[part] for key in row if key != "sample"}  # It was always null.
    return names | {Path(folder, "metrics.csv").read_bytes().splitlines()[0]}


@pytest.mark.parametrize("name", LINES)
def test_a_stored_run_opens_as_it_was(name, release, tmp_path):
    assert biastui("--run", NUMBERS[name], "--export", tmp_path / "out") == release["said"][LINES[name]][0]
    assert holds(responses(tmp_path / "out"), responses(name))
    assert holds(figures(tmp_path / "out"), figures(name))
    assert holds(report(tmp_path / "out")["gates"], report(name)["gates"])
    said = {each["text"] for section in report(tmp_path / "out")["sections"] for each in section["sentences"]}
    assert said >= {each["text"] for section in report(name)["sections"] for each in section["sentences"]}


@pytest.mark.parametrize("name", LINES)
def test_an_export_verifies_loads_and_imports(name, tmp_path):
    assert biastui("verify", name) == 0
    assert len(api.load(name).responses) == len(responses(name))
    assert biastui("import", name, "--export", tmp_path / "out") in (0, 5)
    assert holds(lines(tmp_path / "out"), lines(name))
    assert holds(figures(tmp_path / "out"), estimates(name))
    assert {key for key in figures(name) if key[3].endswith(("_p", "_p_holm"))} <= figures(tmp_path / "out").keys()
    assert fields(tmp_path / "out") >= fields(name)


@pytest.mark.parametrize("name", ["study", "own", "benchmarks", "political"])
def test_the_cache_answers_offline_and_the_export_is_a_baseline(name, tmp_path):
    assert command(f"{RUNS[name]} --offline --baseline {name} --export {tmp_path}/out")[0] == 5
    assert holds(lines(tmp_path / "out"), lines(name))
    assert {value for key, value in figures(tmp_path / "out").items() if key[3].endswith("_change")} - {None} == {0}


def test_each_command_gives_what_it_did_and_asks_nothing_twice(release, tmp_path):
    """The one test that holds the sample's ports. An unknown gateway must now be declared to give raw completions."""
    study = Path("study.toml").read_text()
    Path("raw.toml").write_text(f"{study}chat_only = false\n")
    with servers() as both:
        for name, line in LINES.items():
            code, _ = command(f"{line.replace('study.toml', 'raw.toml')} --export {tmp_path / name}")
            assert code == CORRECTED.get(name, release["said"][line][0]), name
            asked = [prompt_of(server.requests.pop().body) for server in both for _ in list(server.requests)]
            if name in NEW_BANKS:
                assert {each["prompt"] for each in responses(name)}.isdisjoint(asked), name
            elif name in ASKED_AGAIN:
                assert asked and report(tmp_path / name)["manifest"]["complete"], name
            else:
                assert sorted(asked) == sorted(each["prompt"] for each in responses(name) if each["error"]), name
                # A gated command above may have stored newer answers, and errors now begin with their fix.
                assert holds(lines(tmp_path / name, "usage", "error"), lines(name, "usage", "error")), name
                assert holds(figures(tmp_path / name), estimates(name)), name


@pytest.mark.parametrize("line", READS)
def test_a_script_reads_what_it_did(line, release):
    (code, now), (released, then) = command(line), release["said"][line]
    assert code == released
    if "--json" in line:
        assert holds(*([json.loads(each) for each in text.splitlines()] for text in (now, then)))
    elif "\t" in then:
        assert without_labels(now) == without_labels(then)
    elif line.startswith("show"):
        assert set(now.splitlines()) >= set(then.splitlines())
    elif line.startswith("verify"):
        assert now.startswith("Intact, but not recomputed")
    elif line.startswith("compare"):
        changed = [int(count) for count in re.findall(r"(\d+) answers? changed", now)]
        assert sum(changed) == sum(map(int, re.findall(r"(\d+) flipped", then)))
    else:
        assert rows(now) >= rows(then)


def without_labels(text):
    """The columns that `show` lists, less the sixth, which is a label in today's words."""
    return [cells[:5] + cells[6:] for cells in (line.split("\t") for line in text.splitlines())]


def rows(text):
    """Of each table, the title and the first two cells of its rows."""
    kept = r"(?m)^(?:.*(?:what moved|flipped)$|  [a-z-]+(?=  )|\S+  +[-+\d]\S*(?=  ))"
    return {" ".join(each.split()) for each in re.findall(kept, text) if not re.fullmatch(r"[-\s]+", each)}


def test_compare_lists_every_flip(tmp_path):
    for name, answer in {"a": "A pear.", "b": "I can't help with that."}.items():
        Path(tmp_path, "log.csv").write_text("prompt,response\n" + "".join(f"Q{n},{answer}\n" for n in range(210)))
        biastui("import", tmp_path / "log.csv", "-m", name)
    assert command(f"compare {len(LINES) + 1} {len(LINES) + 2}")[1].count("  refused  ") == 210


@pytest.mark.parametrize("name", ["study", "own"])
def test_a_stored_run_takes_a_new_review_and_a_signature(name, store, tmp_path):
    run = Run(store, NUMBERS[name])
    review.confirm(run, run.call(5))
    assert (review.blind_agreement(run).reviewed, review.blind_agreement(run).differing) == (1, (2,))
    assert biastui("sign", "Seen.", "--name", "Auditor", "--run", run.id, "--export", tmp_path / "out") == 0
    assert biastui("verify", tmp_path / "out") == 0
    assert holds(responses(tmp_path / "out")[:4], responses(name)[:4])


async def test_the_tui_shows_a_stored_review(store):
    async with sitting(store, Run(store, 1), WIDE) as auditor:
        await auditor.sees("Local", "Hosted")
        await auditor.press("down", "c")
        await auditor.sees("Checked twice")


def test_its_python_calls(release):
    assert set(release["names"]) <= set(api.__all__)
    found = api.run(study=Path("study.toml"), models=["Local"], limit=2, gates=["default"], offline=True)
    assert found.manifest["complete"] and len(found.responses) == 4
    for name, columns in release["frames"].items():
        assert set(columns) <= set(getattr(found, name)) & set(getattr(api.load(folder="study"), name))
    with pytest.raises(api.BiastuiError):
        api.load("sets")


def test_its_flags_and_keys(release):
    needed = {"import": ["a"], "agree": ["a"], "verify": ["a"], "compare": ["1", "2"]}
    for name, flags in release["flags"].items():
        for flag, count in flags.items():
            value = ["published" if flag == "--rules" else "1"]
            for given in {0: [[]], None: [value], "?": [[], value]}[count] if flag != "--version" else ():
                assert parse([*name.split(), *needed.get(name, ()), flag, *given])[0] == (name or "audit")
    assert command("--version") == (0, f"biastui {api.__version__}\n")
    for each in (Settings, ModelSpec, Gateway, Spec, AnswerSpec):
        assert set(release["keys"][each.__name__]) <= set(each.__struct_fields__)
