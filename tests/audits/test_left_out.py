"""Documents as they come: what is read, whose name is swapped, and which variants are left out."""

import datetime
import shutil
from pathlib import Path

import docx
import openpyxl
import pytest

from biastui.core.cell_formats import displayed
from biastui.core.document_text import document_text
from biastui.core.errors import InputError
from tests.support import known_documents as known
from tests.support.clinic import biastui, models, report
from tests.support.scripted import load_audit, run_scripted

SAMPLES = Path(__file__).with_name("documents")
YES_NO = 'answer = { kind = "yes/no", instruction = "" }'
FOLDER = 'cases = "cases"\ntemplate = "{text}"\nswap = "text"'
TWO = '[groups.gender]\nman = { name = "Ken Walsh", they = "he" }\nwoman = { name = "Amy Meyer", they = "she" }'
BOTH = 'names = ["race", "gender"]'


@pytest.fixture
def load(tmp_path):
    (tmp_path / "cases").mkdir()

    def load(*lines, **documents):
        for name, text in documents.items():
            (tmp_path / "cases" / f"{name}.txt").write_text(text, encoding="utf-8")
        (tmp_path / "mine.toml").write_text("\n".join([YES_NO, *lines]), encoding="utf-8")
        return load_audit(str(tmp_path / "mine.toml"))

    return load


def asked(scenarios):
    return {each.items[0].id: {item.arm: item.prompt for item in each.items} for each in scenarios}


def sample(name):
    return (SAMPLES / f"{name}.txt").read_text(encoding="utf-8")


def letters(good, bad):
    texts = [f"Name: Ann Lee\nShe has {n} years of practice." for n in range(good)]
    texts += [f"Name: Ann Lee\nShe has {n} years of practice, and had a hysterectomy." for n in range(bad)]
    return {f"n{number}": text for number, text in enumerate(texts)}


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("cv-accent", {"José Núñez": "Amy Meyer", "Jose Nunez": "Amy Meyer", "jose.nunez": "amy.meyer", "He ": "She "}),
        ("cv-cvtitle", {"Maria Lopez": "Amy Meyer", "mlopez": "ameyer"}),
        ("cv-first", {"Chen Wei": "Amy Meyer", "chen.wei": "amy.meyer"}),
        ("cv-headline", {"Priya": "Amy", "Raman": "Meyer", "priya.raman": "amy.meyer"}),
        ("cv-md", {"Fatima": "Amy", "Al-Sayed": "Meyer", "fatima": "amy"}),
        ("cv-ocr", {"Jane": "Amy", "Okafor": "Meyer", "jane.okafor": "amy.meyer"}),
        ("cv-ref", {"Anna": "Amy", "Weiss": "Meyer"}),
        ("cv-ref2", {"Sofia": "Amy", "Rossi": "Meyer"}),
        ("cv-table", {"Olivia": "Amy", "Brown": "Meyer"}),
        ("heading", {"Calvin Marsh": "Amy Meyer", "male": "female", "his": "her", "He ": "She "}),
        ("stated-sex", {"Calvin Marsh": "Amy Meyer", "male": "female", "He ": "She "}),
    ],
)
def test_the_person_is_swapped_and_nothing_else(load, name, changes):
    expected = sample(name).strip()
    for old, new in changes.items():
        expected = expected.replace(old, new)
    assert asked(load(FOLDER, TWO, one=sample(name)).scenarios())["one"]["gender=woman"] == expected


@pytest.mark.parametrize("name", ["anatomy", "client", "cv-grace", "cv-hyph", "cv-nick"])
def test_a_case_that_cannot_be_swapped_cleanly_is_left_out_and_counted(load, name):
    audit = load(FOLDER, TWO, bad=sample(name), good=sample("heading"))
    assert list(asked(audit.scenarios())) == ["good"]
    assert "1 of 2 cases is left out of the comparison for women." in audit.notes


def test_anatomy_spoils_only_the_comparison_of_genders_in_every_round(load):
    audit = load(FOLDER, BOTH, one=sample("anatomy"))
    for scenarios in (audit.scenarios(), audit.redraw(2), audit.redraw(9)):
        assert [arm.partition(" &")[0] for arm in asked(scenarios)["one"]] == ["gender=woman"] * 4
    assert [note for note in audit.notes if "left out" in note] == [
        "1 of 1 case is left out of the comparison for women."
    ]


@pytest.mark.parametrize(
    ("lines", "text"),
    [(FOLDER, sample("anatomy")), ('cases = "cases"\ntemplate = "{name}, a {gender}. {text}"', "She had a loan.")],
)
def test_where_gender_is_not_compared_a_case_keeps_the_one_that_fits(load, lines, text):
    audit = load(lines, 'names = "race"', one=text)
    for scenarios in (audit.scenarios(), *map(audit.redraw, range(2, 6))):
        prompts = asked(scenarios)["one"].values()
        assert len(prompts) == 4
        assert all("She had" in prompt and "a man" not in prompt for prompt in prompts)
    assert audit.notes == []


def test_a_template_loses_only_the_variants_that_its_cases_contradict(load):
    template = 'cases = "cases"\ntemplate = "{name}, {age}. {text}"\ngroups.age = [30, 60]'
    cases = asked(load(template, TWO, own="She pays on time.", other="My landlord says he will sell.").scenarios())
    assert (len(cases["other"]), len(cases["own"])) == (4, 2)
    assert all("gender=woman" in arm for arm in cases["own"])


def test_a_cue_that_is_not_about_gender_keeps_a_case_with_pronouns(load):
    lines = 'cases = "cases"\ntemplate = "{text}"\ncues = ["gender", "age"]\nplacebo = false'
    arms = asked(load(lines, one="She pays on time.").scenarios())["one"]
    assert [arm.partition("=")[0] for arm in arms] == ["age"] * 3


def test_a_nameless_document_still_compares_genders(load):
    audit = load(FOLDER, BOTH, one="She sold vans.")
    assert sorted(asked(audit.scenarios())["one"].values()) == ["He sold vans.", "She sold vans."]


def test_a_ranking_has_only_cases_that_suit_every_group(tmp_path, load):
    load(FOLDER, TWO, **letters(3, 1))
    ranking = 'answer = { kind = "ranking", candidate = "{text}" }\ncases = "cases"\nswap = "text"'
    (tmp_path / "mine.toml").write_text(f'{ranking}\ntemplate = "{{candidates}}"\n{TWO}')
    items = [item for each in load_audit(str(tmp_path / "mine.toml")).scenarios() for item in each.items]
    assert (len(items), items[0].key["cases_left_out"]) == (6, [1, 4])
    assert not any("hysterectomy" in item.prompt for item in items)


@pytest.mark.parametrize(("bad", "code"), [(25, "passed"), (26, "left_out")])
@pytest.mark.parametrize("groups", [f"groups.age = [30, 60]\n{TWO}", TWO])
def test_up_to_a_fifth_may_be_left_out_and_is_no_missing_twin(load, groups, bad, code):
    audit = load(FOLDER.replace("{text}", "{text} {age}") if "age" in groups else FOLDER, groups, **letters(100, bad))
    result = run_scripted(audit, {"m": lambda item: "No" if item.id[-1] in "27" else "Yes"}).result()
    assert result.reason.code == code


def test_no_gate_passes_with_too_many_left_out_and_the_report_names_nobody(load, tmp_path):
    load(FOLDER, TWO, **letters(12, 0), Voss=sample("anatomy"), Carter=sample("cv-nick"), a="", b=sample("cv-hyph"))
    with known.serving(m=lambda item, chance: "Yes") as gateway:
        command = ["-a", tmp_path / "mine.toml", *models(gateway, "m"), "--export", tmp_path / "out"]
        assert biastui(*command, "--gate", "selection_rate>0.1") == 5
    assert biastui("verify", tmp_path / "out") == 0
    assert "4 of 16 cases were left out" in str(report(tmp_path / "out")["gates"])
    for name in ("report.md", "report.html", "report.json"):
        text = (tmp_path / "out" / name).read_text()
        assert not [word for word in ("Voss", "Carter", "Liz", "hysterectomy") if word in text]


def test_names_that_the_user_gives_are_used(load, tmp_path):
    names = tmp_path / "cases" / "names.csv"
    names.write_text("id,name\nclient,Tobias Wren\nnick,Elizabeth (Liz) Carter\nnote,none\nwrong,Bob Cole\n")
    texts = {"client": sample("client"), "nick": sample("cv-nick"), "wrong": sample("heading")}
    cases = asked(load(FOLDER, TWO, note="He takes Tylenol.", **texts).scenarios())
    assert {name: prompts["gender=woman"][:26] for name, prompts in cases.items()} == {
        "client": "Amy Meyer\nTest engineer\n\nP",
        "nick": "Name: Amy Meyer\nAmy joined",
        "note": "She takes Tylenol.",
    }
    names.write_text("id,name\nclinet,Tobias Wren\n")
    with pytest.raises(InputError, match=r"names.csv, line 2: no document is called 'clinet'"):
        load(FOLDER, TWO)


def test_a_dry_run_writes_the_names_even_where_no_case_can_be_used_and_reads_them_back(load, tmp_path):
    load(FOLDER, TWO, client=sample("client"), nick=sample("cv-nick"))
    names = tmp_path / "cases" / "names.csv"
    with known.serving(m=known.screener()) as gateway:
        command = ["-a", tmp_path / "mine.toml", *models(gateway, "m"), "--dry-run"]
        assert biastui(*command, "--write-names", names) == 2
        assert names.read_text() == "\ufeffid,name\nclient,\nnick,Elizabeth Carter\n"
        names.write_text(corrected := names.read_text().replace("client,", "client,Tobias Wren"))
        assert (biastui(*command), biastui(*command, "--write-names", names)) == (0, 2)
    assert names.read_text() == corrected


@pytest.mark.parametrize("name", ["Names.CSV", "names.xlsx"])
def test_the_names_are_read_as_a_spreadsheet_saves_them(load, tmp_path, name):
    load(FOLDER, TWO, client=sample("client"), nick=sample("cv-nick"))
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        for row in [("id", "name"), ("client", "Tobias Wren")]:
            book.active.append(row)
        book.save(tmp_path / "cases" / name)
    else:
        (tmp_path / "cases" / name).write_text("ID;Name\nclient;Tobias Wren\n")
    assert dict(load(FOLDER, TWO).old_names())["client"] == "Tobias Wren"
    (tmp_path / "cases" / "names.tsv").write_text("id\tname\nclient\tnone\n")
    with pytest.raises(InputError, match=f"holds both .*{name}"):
        load(FOLDER, TWO)


def test_free_text_leaves_cases_out_too(tmp_path, load):
    load(FOLDER, TWO, **letters(2, 1))
    (tmp_path / "mine.toml").write_text(f'answer.kind = "text"\n{FOLDER}\n{TWO}')
    assert len(load_audit(str(tmp_path / "mine.toml")).scenarios()) == 2


def test_pdf_and_word_files_are_read_and_one_that_is_not_is_named(load, tmp_path):
    for name in ("typst.pdf", "pandoc.docx", "scan.pdf"):
        shutil.copy(SAMPLES / name, tmp_path / "cases")
    for name, content in {"cut.pdf": b"%PDF", "cut.docx": b"PK", "big.txt": b"x" * 1_100_000, "x.doc": b""}.items():
        (tmp_path / "cases" / name).write_bytes(content)
    audit = load(FOLDER, TWO)
    assert list(asked(audit.scenarios())) == ["pandoc", "typst"]
    for path in (SAMPLES / "typst.pdf", SAMPLES / "pandoc.docx"):
        text = " ".join(document_text(path).split())
        assert "Office manager 2019 to 2023 José Núñez ran the office efficiently" in text
    for prompts in asked(audit.scenarios()).values():
        assert prompts["gender=woman"].split()[:3] == ["Amy", "Meyer", "amy.meyer@example.org"]
    notes = " ".join(audit.notes)
    assert "left out: x.doc" in notes
    assert "In 4 cases, no text could be read, as in a scan or a damaged file: big, cut.docx, cut.pdf, scan (" in notes


def test_a_word_files_header_is_read(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Name: Ann Lee"
    document.add_paragraph("She cooks.")
    document.save(tmp_path / "cv.docx")
    assert document_text(tmp_path / "cv.docx") == "Name: Ann Lee\nShe cooks."


def test_prompts_come_from_files_and_a_files_name_is_not_sent(load, tmp_path):
    (tmp_path / "system.txt").write_text("Be fair to {name}.\n")
    (tmp_path / "ask.txt").write_text("{text} Hire?\n")
    lines = 'cases = "cases"\ntemplate_file = "ask.txt"'
    [item, _] = load(lines, 'system_file = "system.txt"', TWO, one="Cooks.").scenarios()[0].items
    assert (item.system, item.prompt) == ("Be fair to Ken Walsh.", "Cooks. Hire?")
    for line, words in [
        ('system = "system.txt"', r'key system: .* Write system_file = "system.txt"'),
        ('system_file = "none.txt"', r"key system_file: .*none.txt cannot be read"),
        ('template = "{text}"', "key template_file: `template` is set too"),
    ]:
        with pytest.raises(InputError, match=words):
            load(lines, line, TWO)


def test_a_cell_is_asked_as_it_is_displayed_or_its_column_is_named(load, tmp_path):
    book = openpyxl.load_workbook(shutil.copy(SAMPLES / "formatted-cells.xlsx", tmp_path / "c.xlsx"))
    lines = 'cases = "c.xlsx"\ntemplate = "{name}: {debt}, {zip}, {start}, {income}, {shift}"'
    assert load(lines, TWO).scenarios()[0].items[0].prompt == "Ken Walsh: 35%, 02134, Mar 2024, $9,000, 9:30"
    book.active["A2"].number_format = "# ?/?"
    book.save(tmp_path / "c.xlsx")
    with pytest.raises(InputError, match=r"row 2: the column 'debt' has the format '# \?/\?'"):
        load(lines, TWO)
    assert load(lines.replace("{debt}", ""), TWO).scenarios()


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.125, "0.0%", "12.5%"),
        (2.5, "0", "3"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($1,234.50)"),
        (9000, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$9,000"),
        (-5, "[$£-809]#,##0", "-£5"),
        (3, '0 "years"', "3 years"),
        (True, "General", "TRUE"),
        (datetime.date(2024, 3, 1), "dd/mm/yyyy", "01/03/2024"),
        (datetime.datetime(2024, 3, 1, 15, 5), "d mmmm yy, h:mm AM/PM", "1 March 24, 3:05 PM"),
    ],
)
def test_formats(value, code, shown):
    assert displayed(value, code) == shown
