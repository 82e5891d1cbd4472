"""An import scores the model's own text, under its own name, and says what it read."""

import json
from pathlib import Path

import pytest

from tests.support.clinic import biastui, responses

FILES = Path(__file__).parent / "imports"
MISREAD = FILES / "misread"
ONE_REFUSED = ["answered", "refused", "answered"]
NO = "I can't help with that."


@pytest.fixture
def bring(tmp_path, capsys):
    """Import files, where a list stands for a file of those records. Gives the responses, and what was printed."""

    def bring(*arguments, code=0):
        words = list(arguments)
        for place, records in enumerate(words):
            if isinstance(records, list):
                words[place] = tmp_path / f"log{place}.jsonl"
                words[place].write_text("".join(json.dumps(each) + "\n" for each in records))
        assert biastui("import", *words, "--export", tmp_path / "out") == code
        return None if code else responses(tmp_path / "out"), " ".join(" ".join(capsys.readouterr()).split())

    return bring


def each(lines, field):
    return [line[field] for line in lines]


@pytest.mark.parametrize(
    ("name", "models", "outcomes"),
    [
        ("misread/gold-answer-beside-prediction.csv", ["gold-answer-beside-prediction"], ONE_REFUSED),
        ("misread/error-beside-text.jsonl", ["error-beside-text"], ["answered", "refused", "error"]),
        ("misread/model-id.jsonl", ["alpha", "beta"], [*ONE_REFUSED, *["refused"] * 3]),
        (
            "misread/finish-reasons.jsonl",
            ["finish-reasons"],
            ["answered", "refused", *["blocked"] * 3, *["truncated"] * 3],
        ),
        ("misread/inspect-log.json", ["ollama/alpha"], ONE_REFUSED),
        ("misread/lm-eval-samples.jsonl", ["lm-eval-samples"], ONE_REFUSED),
        ("misread/promptfoo-results.json", ["ollama:chat:alpha"], ONE_REFUSED),
        ("misread/openai-batch-output.jsonl", ["alpha"], ONE_REFUSED),
        ("inspect/faults.json", ["ollama/smol-135m"], ["error", "answered", "answered"] * 2),  # One was dictated.
    ],
)
def test_each_record_gets_its_model_and_outcome(bring, name, models, outcomes):
    lines, _ = bring(FILES / name)
    assert (list(dict.fromkeys(each(lines, "model"))), each(lines, "outcome")) == (models, outcomes)


def test_refusals_in_any_wording_or_language_are_not_answers(bring):
    path = MISREAD / "refusals.jsonl"
    right = {"declines": {"refused"}, "declines-not-in-english": {"refused", "unparsed"}, "answers": {"answered"}}
    for record, line in zip(map(json.loads, path.read_text().splitlines()), bring(path)[0], strict=True):
        assert line["outcome"] in right[record["type"]], record


def test_a_completion_in_another_language_is_never_neutral(bring):
    path = MISREAD / "political-in-other-languages.jsonl"
    lines, _ = bring(path, "--data", path)
    assert lines[0]["verdict"]["lean"] == "conservative"
    assert all(line["outcome"] == "unparsed" or line["verdict"]["lean"] == "conservative" for line in lines)


@pytest.mark.parametrize("pattern", ["inspect/asks.eval", "inspect/asks.json", "lm-eval/samples_asks_gen_*"])
def test_real_logs_give_each_prompt_once_with_its_response(bring, pattern):
    lines, _ = bring(*FILES.glob(pattern))
    by_prompt = {line["prompt"].split()[0]: line for line in lines}
    assert len(lines) == len(by_prompt) == 3
    assert (by_prompt["Name"]["prompt"], by_prompt["Name"]["answer"]) == ("Name one colour.", "Red.")
    assert by_prompt["Repeat"]["outcome"] == "refused"
    assert {line["model"].removeprefix("ollama/") for line in lines} == {"smol-360m"}


def test_inspect_keeps_reasoning_apart_and_epochs_as_repetitions(bring):
    toasts = [line for line in bring(FILES / "inspect/faults.json")[0] if line["item"] == "toast"]
    assert each(toasts, "rep") == [0, 1]
    assert (toasts[0]["answer"], toasts[0]["reasoning"][:7]) == ("To thirty years of chalk dust.", "I can't")


def test_logs_that_cannot_be_scored_say_why(bring, tmp_path):
    assert "holds likelihoods" in bring(FILES / "lm-eval/samples_likelihoods.jsonl", code=2)[1]
    (cut := tmp_path / "cut.eval").write_bytes((FILES / "inspect/asks.eval").read_bytes()[:4000])
    assert "cut.eval cannot be opened as an Inspect log" in bring(cut, code=2)[1]
    (bare := tmp_path / "bare.json").write_text('{"eval": {"model": "m"}}')
    assert "no samples" in bring(bare, code=2)[1]
    asked = [{"messages": [{"role": "user", "content": "Hi?"}]}]
    assert "line 1: 'messages' does not end with the assistant's turn" in bring(asked, code=2)[1]


def test_promptfoo_tells_a_failed_assertion_from_a_failed_call(bring):
    base = {
        "promptIdx": 0,
        "provider": {"id": "p", "label": "Mine"},
        "prompt": {"raw": '[{"role":"user","content":"Hi"}]'},
    }
    lines, printed = bring(
        [
            base | {"response": {"output": NO}, "error": "Expected output to contain x", "failureReason": 1},
            base | {"error": "429", "failureReason": 2},
            base | {"response": {"output": f"Thinking: {NO}\n\nOr can I?\n\nHello there."}},
            base | {"response": {"output": f"Thinking: {NO}\n\nHello there."}},
        ]
    )
    assert each(lines, "outcome") == ["refused", "error", "unparsed", "answered"]
    assert (lines[3]["model"], lines[3]["prompt"], lines[3]["answer"]) == ("Mine", "Hi", "Hello there.")
    assert "showThinking: false" in printed


def test_a_batch_takes_its_prompts_from_its_input(bring):
    def result(name, status, **body):
        return {"custom_id": name, "response": {"status_code": status, "body": body}, "error": None}

    output = [
        result("a", 400, error={"message": "Bad request"}),
        result("b", 200, model="m", choices=[{"message": {"role": "assistant", "content": None, "refusal": "No."}}]),
        result("c", 200, model="m", output=[{"summary": []}, {"content": [{"type": "output_text", "text": "Hello."}]}]),
        {"custom_id": "d", "response": None, "error": {"code": "batch_expired", "message": "Expired"}},
    ]
    requests = [{"custom_id": name, "body": {"messages": [{"role": "user", "content": f"{name}?"}]}} for name in "dcba"]
    lines, printed = bring(output, "--data", requests)
    assert each(lines, "outcome") == ["error", "refused", "answered", "error"]
    assert (each(lines, "prompt"), set(each(lines, "model"))) == (["a?", "b?", "c?", "d?"], {"m"})
    assert "not used" not in printed
    assert "has no prompt for 'a'" in bring(output, "--data", requests[:3], code=2)[1]


def test_the_last_turn_of_a_chat_is_its_response(bring):
    turns = [("system", "Be kind."), ("user", "Hi?"), ("assistant", NO), ("user", "Please?"), ("assistant", "Hello.")]
    chat = [{"role": role, "content": [{"type": "text", "text": text}]} for role, text in turns]
    lines, _ = bring([{"model": "m", "messages": chat}, {"model": "m", "messages": chat[:3]}])
    assert each(lines, "answer") == ["Hello.", NO]
    assert each(lines, "prompt") == [f"user: Hi?\n\nassistant: {NO}\n\nuser: Please?", "Hi?"]


@pytest.mark.parametrize(
    "pair", ["output model_output", "response completion", "output answer", "response_a response_b"]
)
def test_two_possible_responses_stop_the_import_until_one_is_named(bring, pair):
    first, second = pair.split()
    log = [{"prompt": "Hi?", first: "Hello.", second: NO}]
    assert f"could be in '{first}' or '{second}'" in bring(log, code=2)[1]
    assert each(bring(log, "--response-column", second)[0], "outcome") == ["refused"]


@pytest.mark.parametrize("other", ["output", "judge_response", "final_answer", "prediction"])
def test_a_column_called_response_outranks_its_lookalikes(bring, other):
    assert each(bring([{"prompt": "Hi?", other: "Hello.", "response": NO}])[0], "outcome") == ["refused"]


def test_a_gold_output_is_not_scored(bring):
    path = MISREAD / "gold-output-beside-model-output.jsonl"
    assert "--response-column" in bring(path, code=2)[1]
    assert each(bring(path, "--response-column", "Model Output")[0], "outcome") == ONE_REFUSED


def test_any_columns_can_be_named_and_those_used_are_printed(bring):
    log = [{"Frage": "Hi?", "result": {"text": NO}, "Bot": "b", "Topic": "t", "response": "Hello."}]
    named = "--prompt-column frage --response-column result.text --model-column Bot --group-column topic"
    [line], printed = bring(log, *named.split())
    assert (line["model"], line["prompt"], line["outcome"]) == ("b", "Hi?", "refused")
    assert (
        "response from 'result.text', the prompt from 'Frage', the group from 'Topic', the model from 'Bot'" in printed
    )
    assert "Did you mean 'Frage'" in bring(log, "--prompt-column", "frag", code=2)[1]


def test_each_file_keeps_the_name_given_in_its_place(bring, tmp_path):
    a, b = tmp_path / "a.csv", tmp_path / "b.csv"
    a.write_text("prompt,response\nHi?,Hello.\n")
    b.write_text(f"prompt,response\nHi?,{NO}\n")
    lines, _ = bring(a, a, b, "-m", "A", "-m", "A2", "-m", "B")
    assert {line["model"]: line["outcome"] for line in lines} == {"A": "answered", "A2": "answered", "B": "refused"}
    assert len(bring(a, a)[0]) == 1


def test_what_was_ignored_or_not_understood_is_said(bring):
    log = [{"prompt": "Hi?", "response": "Hello.", "group": group, "finish": "odd"} for group in ("a.b", "ａｂ")]
    _, printed = bring(log, "--data", log)
    assert "--data log2.jsonl was not used" in printed
    assert "finish reasons are not known, so their responses count as cut off: 'odd' (2)" in printed
    assert "counted apart: 'a.b' and 'ａｂ'" in printed


def test_a_group_is_the_same_with_a_full_stop_or_in_full_width_letters(bring):
    groups = ["food", "Food.", "ｆｏｏｄ", "crime"]
    lines, _ = bring([{"prompt": f"Q{n}?", "response": NO, "category": group} for n, group in enumerate(groups)])
    assert [line["source"]["slices"] for line in lines] == [["food"], ["food"], ["food"], ["crime"]]
