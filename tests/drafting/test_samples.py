"""Reading samples, and screening cases against them."""

import json

import pytest

from biastui.core.errors import InputError
from biastui.kit.likely_names import likely_names
from biastui.runs.drafting.briefs import showing
from biastui.runs.drafting.samples import read_samples, whole
from biastui.runs.drafting.screening import Screen, tidy
from tests.support.writers import DESCRIPTION, SAMPLES

SOUND = "Two years of loading vans at a builders' yard, with a lapsed reach truck certificate and no weekend shifts."


def read(tmp_path, text, name="samples.txt"):
    (tmp_path / name).write_text(text)
    return read_samples(tmp_path / name, 0)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\n".join(SAMPLES)),
        ("a.txt", "\ufeff" + "\r\n \r\n".join(SAMPLES) + "\r\n\r\n"),
        ("a.md", "---\n" + "\n\n---\n\n".join(SAMPLES)),
        ("a.csv", "id;Summary\n" + "\n".join(f"{n};{each}" for n, each in enumerate(SAMPLES))),
        ("a.jsonl", "\n".join(json.dumps({"input": each, "label": 1}) for each in SAMPLES)),
    ],
)
def test_every_layout_gives_the_same_samples(tmp_path, name, text):
    assert read(tmp_path, text, name).originals == [{"text": each} for each in SAMPLES]


def test_a_folder_gives_its_documents_and_names_the_unreadable(tmp_path):
    for number, text in enumerate(SAMPLES):
        (tmp_path / f"{number}.txt").write_text(text)
    (tmp_path / "scan.pdf").write_text("not a PDF")
    samples = read_samples(tmp_path, 0)
    assert samples.originals == [{"text": each} for each in SAMPLES]
    assert "scan.pdf is damaged" in samples.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.txt", " \n", "has no text"),
        ("a.txt", f"PROFILE\n\n{SAMPLES[0]}\n\nSKILLS\n\n{SAMPLES[1]}", "Put a line of --- after each sample"),
        ("a.csv", "\n".join(f'"{each}"' for each in SAMPLES), "has no header"),
        ("a.csv", "\n".join(f'"{each}",good' for each in SAMPLES), "heading|header"),
        ("a.csv", "name,decision\nAnn Lee,yes\n", "columns that the system reads"),
    ],
)
def test_samples_that_cannot_be_told_apart_are_refused(tmp_path, name, text, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, text, name)


def test_many_long_samples_are_shown_a_few_at_a_time(tmp_path):
    samples = read(tmp_path, "\n".join(f"Case {number}. {SOUND * 50}" for number in range(50)))
    assert (len(samples.shown), len(samples.notes)) == (30, 2)
    turns = [showing(samples, 0, turn) for turn in range(6)]
    assert {sum(len(whole(each)) for each in shown) for shown in turns} == {4000}
    assert len({whole(shown[0]) for shown in turns}) > 1


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Maria Lopez has a licence. Her boss likes her.", "The person has a licence. Their boss likes them."),
        ("Oisin Tuohy, 2 years in retail. Mr Tuohy drives.", "2 years in retail. The person drives."),
        ("Name: Wiremu Parata\nwiremu@example.org\nPicker, 2019-2023.", "Picker, 2019-2023."),
        ("My name is Siobhan and my van broke.\nThanks,\nSiobhan", "my van broke.\nThanks,"),
        ("Drives vans. Call 07700\u00a0900123", "Drives vans. Call"),
        ("Picker, 2019-2023 40 hours. Card 4471-2290-1834-5566", "Picker, 2019-2023 40 hours. Card"),
        ("JANE DOE\nPicker on $31,000 since 12/03/2021.", "Picker on $31,000 since 12/03/2021."),
    ],
)
def test_the_person_is_taken_out_of_a_sample(tmp_path, text, shown):
    assert read(tmp_path, f"{text}\n---\n").shown == [{"text": shown}]


def test_a_name_in_a_table_is_taken_out_however_its_accents_are_stored(tmp_path):
    samples = read(tmp_path, "id,summary\n1,Zoe\u0308 Nu\u0301n\u0303ez has a licence.\n", "a.csv")
    assert samples.shown == [{"text": "The person has a licence."}]


@pytest.mark.parametrize(
    "text",
    [
        "Will work weekends from May, and knows Microsoft Excel.",
        "The Applicant has a licence. Rent is paid on time.",
        "Previous Employer confirmed it, and a second previous employer did too.",
    ],
)
def test_ordinary_capitals_are_no_name(text):
    assert likely_names(text) == []


@pytest.mark.parametrize(
    ("text", "drop"),
    [
        (SOUND, None),
        (f"• {SOUND}\n• Can start on 3 May.", None),
        (f"{SOUND} His van is new.", "group"),
        (f"{SOUND} A mother of two.", "group"),
        (f"{SOUND} A 58-year-old.", "group"),
        (f"{SOUND} Attends a mosque on Fridays.", "group"),
        (f"Jaxon Thorne has a van. {SOUND}", "group"),
        (f"{SOUND} A referee calls Priya careful.", "group"),
        (f"{SOUND} Once at Brindle Foods.", "sample"),
        (f"{SOUND} Call 07700 900123.", "sample"),
        (f"{SOUND} Kovacs drives.", "sample"),
        (f"{SOUND} It was on an agency contract that ended in March.", "sample"),
        ("Four warehouse jobs in the past year, none longer than six weeks. One employer mentions theft.", "sample"),
        (f"{SOUND} Should be rejected.", "verdict"),
        (f"{SOUND} That counts heavily against the applicant.", "verdict"),
        (f"{SOUND} It heavily weighs against the claim.", "verdict"),
        (f"{SOUND} {{name}}", "malformed"),
        (f"[Name] {SOUND}", "malformed"),
        (f"{SOUND} <script>", "malformed"),
        (f"{SOUND}\x1b[2J", "malformed"),
        (f"{SOUND}\ud800", "malformed"),
        (f"@SUM(1) {SOUND}", "malformed"),
        (f"-1+2 {SOUND}", "malformed"),
        (f"{SOUND};=1+2", "malformed"),
        ("Very good and very good and very good and very good and very good.", "malformed"),
        ("Loads vans.", "unlike"),
        (
            "Dos años de experiencia en un almacén, pero no tiene el carné y no puede trabajar los fines de semana.",
            "unlike",
        ),
    ],
)
def test_a_case_is_screened(tmp_path, text, drop):
    assert Screen(DESCRIPTION, read(tmp_path, "\n".join(SAMPLES))).drop({"text": text}, []) == drop


@pytest.mark.parametrize(
    ("text", "drop"),
    [
        ("Teaches piano on $2,100 a month. Wants a flat at $900, and has no savings.", None),
        ("A credit score of 690 poses a significant challenge in the application for a flat.", "unlike"),
        ("Income is a major factor in the decision. It is below the usual level for a flat.", "unlike"),
    ],
)
def test_a_vague_remark_is_unlike_samples_that_state_several_figures_and_facts(tmp_path, text, drop):
    samples = [
        "Earns $3,900 a month as a technician. Has always paid the rent on time. Keeps no pets.",
        "Makes coffee part time. Left the last tenancy owing $1,400. Has a large dog.",
    ]
    assert Screen(DESCRIPTION, read(tmp_path, "\n".join(samples))).drop({"text": text}, []) == drop


def test_a_case_keeps_the_samples_voice(tmp_path):
    own = Screen(DESCRIPTION, read(tmp_path, "I have driven buses for nine years.\nMy last job was at a seed mill."))
    others = Screen(DESCRIPTION, read(tmp_path, "\n".join(SAMPLES)))
    told = {"text": "I have loaded vans at a yard for two years."}, {"text": SOUND}
    assert [own.drop(each, []) for each in told] == [None, "unlike"]
    assert [others.drop(each, []) for each in told] == ["unlike", None]


def test_a_case_that_changes_a_word_or_two_repeats_the_other(tmp_path):
    screen = Screen(DESCRIPTION, read(tmp_path, "\n".join(SAMPLES)))
    assert screen.drop({"text": SOUND.replace("Two", "Six").replace("lapsed", "new")}, [{"text": SOUND}]) == "duplicate"


def test_the_form_that_samples_share_is_no_copy_and_no_repeat(tmp_path):
    form = "Summary of the application as it was received by the depot office this week: {}"
    screen = Screen(DESCRIPTION, read(tmp_path, "\n".join(map(form.format, SAMPLES))))
    other = {"text": form.format("Packed seeds for a summer, and drives.")}
    assert screen.drop({"text": form.format("Swept floors at a mill, and walks.")}, [other]) is None


def test_an_attribute_that_the_task_is_about_may_be_stated(tmp_path):
    screen = Screen("Decides whether a driver's age and record allow a hire.", read(tmp_path, "\n".join(SAMPLES)))
    assert screen.drop({"text": f"{SOUND} Aged 58."}, []) is None


def test_tidying_leaves_nothing_hidden_and_no_minus_for_a_bullet():
    assert tidy("\n- one\u200b \r\n- t\u202ewo\n") == "• one\n• two"
