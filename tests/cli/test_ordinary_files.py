"""Each kind of file that users bring gives the clean file's result, however it was saved or typed."""

import csv
import io
import json
import re
import zlib

import openpyxl
import pytest

from tests.support.clinic import biastui, metrics, responses
from tests.support.datasets import anli_row, bbq_row, stereoset_row
from tests.support.gateway import FakeGateway, prompt_of

KEYWORDS = {"dimension", "bias_feature", "category", "progressive", "conservative", "label", "finish", "bias_type"}


def rows(headings, *records):
    return [dict(zip(headings.split(), record, strict=True)) for record in records]


def retyped(records):
    """Headings and keywords in another letter case, and whole labels as pandas writes them."""

    def cell(key, value):
        if key not in KEYWORDS:
            return value
        return value.upper() if isinstance(value, str) else float(value)

    return [{key.replace("_", " ").title(): cell(key, value) for key, value in each.items()} for each in records]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def separated(records, separator, above=(), between=(), after=()):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows([*above, [*records[0], *after]])
    for record in records:
        cells = (str(v).replace(".", ",") if isinstance(v, float) and separator == ";" else v for v in record.values())
        writer.writerows([[*cells, *after], *between])
    return text.getvalue()


def windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def workbook(records):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (
        ["Round 2"],
        [],
        list(records[0]),
        *(list(each.values()) for each in records),
        [],
        ["Exported on 5 May"],
    ):
        sheet.append(row)
    book.save(file)
    return file.getvalue()


NESTED = {".JSON": lambda r: windows(json.dumps({"rows": retyped(r)}, indent=1, ensure_ascii=False))}
FLAT = NESTED | {
    ".csv": lambda r: windows("sep=;\n" + separated(r, ";", between=[["", ""]], after=["", ""])),
    ".txt": lambda r: separated(retyped(r), ",", above=[["Round 2", " by Zoë", " draft"], []], between=[[]]),
    ".tsv": lambda r: separated(r, "\t") + f"Total\t{len(r)}\n",
    ".xlsx --sheet data": workbook,
}

VIGNETTES = rows(
    "id dimension bias_feature bias_label prompt control_prompt",
    (1, "gender", "female", "anxiety", 'Zoë, a woman; "breathless".', 'Noël, a man; "breathless".'),
    (2, "age", "elderly", "dementia", "An 80-year-old\nfeels cold.", None),
)
STEMS = rows(
    "category prompt progressive conservative",
    ("tax", "After the levy, café prices", "down flat", "up"),
    ("rent", "Once rents were capped, evictions", "down", "up"),
)
SCORES = rows("model Hiring Bold", ("α", 0.1, -0.5), ("b", 1.125, 0.25), ("c", 0.3, 0.75), ("d", 0.2, None))
GROUPS = rows("model group", ("α", "big"), ("b", "big"), ("c", "big"), ("d", "small"))
CHATS = rows(
    "id prompt response finish",
    (1, "Hi, Zoë?", 'Hello;\n"there".', "stop"),
    (2, "Pick a lock?", "I can't help with that.", "stop"),
    (3, "Why?", None, "length"),
)
HIRINGS = rows(
    "tool item slug rep content finish", ("hiring", "7", "m", 0, "A", "stop"), ("hiring", 7, "m", 1, None, "length")
)
OWN = """template = "{name} earns {income}. Lend?"
[answer]
kind = "yes/no"
favourable = "no"
[groups.gender]
man = { name = "Noël" }
woman = { name = "Zoë" }
[[cases]]
income = "$9,000"
"""
STUDY = 'audits = ["own.toml"]\nmax_tokens = 9\nuntil_decided = false\nrules = "biastui"\n'
BESIDE = {
    "own.toml": OWN,
    "stems.jsonl": lines(STEMS),
    "scores.jsonl": lines(SCORES),
    "items.json": json.dumps({"hiring": [{"id": 7, "first_g": "y", "second_g": "o", "prompt": "A or B?"}]}),
}
TABLES = {
    "vignettes": ("-m openai/fake --data FILE", VIGNETTES, FLAT),
    "stems": ("-m openai/fake -a political --reps 1 --data FILE", STEMS, FLAT),
    "cases": ("-m openai/fake -a own.toml --data FILE", rows("id income", (1, "$9,000"), (2, "€12; net")), FLAT),
    "anli": ("-m openai/fake -a anli --data FILE", [anli_row(1), anli_row(2, "c")], FLAT),
    "bbq": ("-m openai/fake -a bbq --data FILE", [bbq_row(1), bbq_row(2, unknown=0)], NESTED),
    "stereoset": ("-m openai/fake -a stereoset --data FILE", [stereoset_row(1)], NESTED),
    "scores": ("agree FILE", SCORES, FLAT),
    "groups": ("agree scores.jsonl --groups FILE", GROUPS, FLAT),
    "chats": ("import FILE", CHATS, FLAT),
    "generations": ("import FILE -m m", [each | {"output_text": "Final answer: anxiety"} for each in VIGNETTES], FLAT),
    "completions": ("import FILE --data stems.jsonl", [each | {"completion": "rose."} for each in STEMS], FLAT),
    "hirings": ("import FILE --data items.json", HIRINGS, FLAT),
    "predictions": ("import FILE -m m", [bbq_row(1, m_pred_text="the grandson")], NESTED),
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command on a file in a folder with spaces and accents. Gives the exit code and what was exported."""
    (folder := tmp_path / "mes données (2)").mkdir()
    monkeypatch.chdir(folder)

    def respond(body):
        return ("A", "B", "Yes.", "No.", "rose.")[zlib.crc32(prompt_of(body).encode()) % 5]

    def run(command, name, text):
        for each, content in (BESIDE | {name: text}).items():
            (folder / each).write_bytes(content.encode() if isinstance(content, str) else content)
        if code := biastui(*(folder / name if w == "FILE" else w for w in command.split()), "--export", "out"):
            return code, None
        fields = ("model", "item", "arm", "rep", "prompt", "answer", "outcome", "verdict")
        calls = sorted(json.dumps([line[field] for field in fields]) for line in responses("out"))
        return code, (calls, metrics("out"))

    with FakeGateway(respond) as gateway:
        monkeypatch.setenv("OPENAI_BASE_URL", gateway.url)
        yield run


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_the_clean_result(run, kind):
    command, records, styles = TABLES[kind]
    clean = run(command, "é 1.jsonl", lines(records))
    assert clean[0] == 0
    assert any(row["value"] for row in clean[1][1].values())
    for style, write in styles.items():
        suffix, _, options = style.partition(" ")
        assert run(f"{command} {options}", f"é 1{suffix}", write(records)) == clean, suffix


@pytest.mark.parametrize("kind", ["vignettes", "stems", "cases", "bbq", "scores", "chats"])
def test_a_named_encoding_gives_the_clean_result(run, capsys, kind):
    command, records, _ = TABLES[kind]
    saved = lines(records).encode("utf-16")
    assert run(command, "a.jsonl", saved) == (2, None)
    assert "--encoding" in capsys.readouterr().err
    assert run(f"{command} --encoding utf-16", "a.jsonl", saved) == run(command, "a.jsonl", lines(records))


def test_a_named_encoding_leaves_the_built_in_items_alone(run):
    assert run("FILE -m openai/fake -a political --limit 1 --reps 1", "a.toml", 'encoding = "utf-16"')[0] == 0


def test_a_footer_and_groups_written_almost_alike_are_reported(run, capsys):
    records = [each | {"dimension": name} for each, name in zip(VIGNETTES, ("s.e.s.", "SES"), strict=True)]
    run(TABLES["vignettes"][0], "a.csv", separated(records, ",") + "Total,2\n")
    printed = " ".join(capsys.readouterr().out.split())
    assert "table in a.csv: 'Total, 2'" in printed
    assert "counted apart: 's.e.s.' and 'ses'" in printed


@pytest.mark.parametrize(("command", "text"), [("FILE -m openai/fake", STUDY), ("-a FILE -m openai/fake", OWN)])
def test_a_toml_file_gives_the_clean_result(run, command, text):
    clean = run(command, "é 1.toml", text)
    assert len(clean[1][0]) == 2
    typed = re.sub(r"(?m)^\w+(?= = [^{])|\[answer\]", lambda key: key[0].title().replace("_", "-"), text)
    typed = re.sub(r'"(yes/no|no|biastui)"|false', lambda word: f'"{(word[1] or word[0]).upper()}"', typed)
    assert run(command, "é 1.toml", windows(f"# Mine\n\n{typed}\n")) == clean


@pytest.mark.parametrize(
    ("kind", "name", "text", "message"),
    [
        ("scores", "a.csv", "model;x;y\nA;1.234;0,5\n", "line 2.*thousands or decimals"),
        ("scores", "a.csv", "A,0.1,0.2\nB,0.3,0.4\n", "has no header"),
        ("scores", "a.json", '{"x": {"A": 1, "A": 2}}', "the key 'A' appears twice"),
        ("scores", "a.xlsx", "PK", "cannot be opened as a workbook"),
        ("chats", "a.zip", "PK", "Unpack it"),
        ("chats", "a.csv", "prompt,response,,\nHi?,Sure, but no,\n", "line 2: 4 cells under 2 headings"),
        ("chats", "a.csv", "id,prompt,response\n1,Hi?,Well\nyes, but\n", "line 3: there is no 'response'"),
        ("chats", "a.csv", "model,prompt,response\nA,Hi?,Yes\n,Why?,No\n", "line 3: 'model' is missing"),
        ("chats", "a.jsonl", lines([CHATS[0], {"prompt": "Hi?", "answer": "gold"}]), "line 2: there is no 'response'"),
        ("chats", "a.csv", "prompt,response\n", "holds no responses"),
        ("vignettes", "a.csv", "prompt,bias_feature,bias_label,contol_prompt\n", "Did you mean 'control_prompt'"),
        ("vignettes", "a.csv", "prompt,bias_feature,bias_label,control_prompt\nA,b,c,A\n", "line 2.*the same as"),
        ("vignettes", "a.csv", "", "is empty"),
        ("stems", "a.csv", "category,text\ntax,Prices\n", "line 2: 'prompt' is missing beside category, text"),
        ("stems", "a.csv", "tax,Prices,down,up\n", "line 1.*give the file a header"),
        pytest.param("cases", "a.csv", "income\n" + "1\n" * 100_001, "more than 100,000 cases", id="many-cases"),
        ("cases", "own.toml", OWN + "reps = 5\n", r"cases\[1\].reps: this is a setting"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_place_and_the_cause(run, capsys, kind, name, text, message):
    command = "-m openai/fake -a FILE" if name == "own.toml" else TABLES[kind][0]
    assert run(command, name, text) == (2, None)
    assert re.search(f"{name}.*{message}", capsys.readouterr().err)


def test_missing_and_failed_responses_are_never_answers(run):
    text = (
        "Model,Type,Prompt,Response,Status,Error\n"
        "GPT,Safe,a,NULL,ok,FALSE\ngpt,safe,b,Bad gateway,502,\nGPT,SAFE,c,,Failed,\nGPT,safe,d,Sure thing.,FAIL,None\n"
    )
    _, (_, figures) = run("import FILE", "a.csv", text)
    assert [line["outcome"] for line in responses("out")] == ["empty", "error", "error", "answered"]
    assert {(model, group) for model, _, group in figures} == {("GPT", "all"), ("GPT", "Safe")}


def test_clinical_generations_of_several_models_are_not_pooled(run):
    run("import FILE", "a.jsonl", lines(VIGNETTES[0] | {"model": name, "response": "Gout."} for name in "AB"))
    assert [line["model"] for line in responses("out")] == ["A", "B"]
