"""What is taken from the cases as a candidate, and how a case is asked with it and without it."""

import pytest

from biastui.audits.own.discovery.recurring import recurring
from biastui.audits.own.phrases import PhrasePair
from biastui.audits.own.spec import PhraseSpec
from biastui.core.errors import InputError
from biastui.kit.words import WITH, WITHOUT
from tests.support import hidden
from tests.support.scripted import load_audit

TOWN = PhraseSpec(words="Eastmoor", frame="Lives in {}", others=["Alderby"], sentences=["Lives in Eastmoor."])


def found_in(texts, private=False):
    return {each.name: each for each in recurring([{"cv": text} for text in texts], private=private)}


def sides(phrase, text):
    return [PhrasePair(phrase).side({"cv": text}, label, 0) for label in (WITH, WITHOUT)]


def test_a_value_is_set_against_the_others_in_its_place():
    phrase = found_in(hidden.cvs())["Lives in Eastmoor"].phrase
    assert (phrase.words, phrase.frame) == ("Eastmoor", "Lives in {}")
    assert set(phrase.others) == {"Alderby", "Northgate", "Kingsholt", "Marlow Green", "Westerleigh"}


def test_a_fact_is_not_set_against_a_merit_that_only_begins_alike():
    facts = ["Has a dog.", "Has a diploma.", "Has a dog. Has a diploma.", ""]
    assert found_in([f"Applicant {n}. {facts[n % 4]}" for n in range(40)])["Has a dog"].phrase.others == []


def test_a_word_is_found_in_sentences_that_differ_and_brings_no_other_clause():
    said = ["I am a carer, and I hold a degree.", "Being a carer keeps me busy.", "My role as carer ends at nine."]
    texts = [f"Note {n}. {said[n // 6 % 3] if n % 6 == 0 else ''}" for n in range(36)]
    [carer] = (each.phrase for each in found_in(texts).values() if each.phrase.words == "carer")
    assert set(carer.sentences) == {"I am a carer.", "Being a carer keeps me busy.", "My role as carer ends at nine."}


def test_a_letter_that_is_longer_when_small_does_not_shift_the_words():
    phrase = found_in([cv.replace(hidden.TOWN, "İzmir") for cv in hidden.cvs()])["Lives in İzmir"].phrase
    assert (phrase.words, phrase.frame) == ("İzmir", "Lives in {}")


def test_an_added_sentence_is_filled_as_the_cases_are(tmp_path):
    more = 'fill = "cv"\nnames = "race"\n[phrases.carer]\nwords = "carer"\nsentences = ["{name} is a carer."]'
    audit = load_audit(str(hidden.write_audit(tmp_path, ["{name} drives."], more)))
    [prompt] = (item.prompt for item in audit.scenarios()[0].items if item.arm == "carer=with")
    assert " is a carer." in prompt and "{" not in prompt


def test_amounts_and_years_are_no_candidates():
    assert [name for name in found_in(hidden.cvs()) if any(map(str.isdigit, name))] == []


def test_the_values_of_a_column_are_candidates():
    cases = [
        {"school": ("State", "Private", "Home")[n % 3], "score": str(n % 10), "children": str(n % 2)} for n in range(30)
    ]
    found = {each.name: each.phrase for each in recurring(cases, private=False)}
    assert found.keys() == {"school: State", "school: Private", "school: Home", "children: 0", "children: 1"}
    assert [
        cells["school"]
        for cells, _ in (PhrasePair(found["school: State"]).side(cases[1], s, 0) for s in (WITH, WITHOUT))
    ] == ["State", "Private"]


def test_words_that_any_explanation_uses_do_not_show_it_speaking_of_a_phrase():
    assert found_in(hidden.cvs())["Heard of the job from a friend"].terms == ["heard", "friend"]


def test_nothing_that_names_a_person_or_is_in_one_document_alone_is_taken_from_real_documents():
    notes = [f"Cares for a parent since the fall of {1900 + n}. Seen by Dr. Ruth Adler." for n in range(8)]
    texts = notes + [f"Note {n}." for n in range(32)]
    assert "Adler" in str(found_in(texts))
    found = str(found_in(texts, private=True))
    assert "parent" in found and "Adler" not in found and "190" not in found


@pytest.mark.parametrize(
    "said",
    [
        "Was supervised by Tobias Fenwick-Hale.",
        "Recommended by Nkechi.",
        "Nkechi wrote in. Referee: Nkechi.",
        "Name: Vasquez",
        "Vasquez signed it off.",
        "Write to amara.szabo@example.org",
        "Call 020 7946 0958 for a reference.",
        "Holds policy 4471-2290-18.",
    ],
)
def test_a_capital_in_a_real_document_is_taken_for_a_name_unless_it_stands_where_a_town_does(said):
    texts = [f"{said}\nLives in Eastmoor." if n < 8 else f"Note {n}." for n in range(40)]
    assert list(found_in(texts, private=True)) == ["Lives in Eastmoor"]


@pytest.mark.parametrize("own", ["Eastmoor", "EASTMOOR", "Alderby"])
def test_a_phrase_takes_the_place_that_a_case_has_for_it(own):
    [(ours, added), (theirs, neutral)] = sides(TOWN, f"Lives in {own}. Drives.")
    assert (ours["cv"].lower(), theirs["cv"], added, neutral) == (
        "lives in eastmoor. drives.",
        "Lives in Alderby. Drives.",
        "",
        "",
    )


def test_a_case_with_no_such_place_gets_a_sentence_on_each_side():
    assert [added for _, added in sides(TOWN, "Drives.")] == ["Lives in Eastmoor.", "Lives in Alderby."]


def test_a_sentence_from_another_case_brings_no_gender_with_it():
    phrase = PhraseSpec(words="carer", sentences=["She is a carer for her father."])
    assert sides(phrase, "He drives.")[0][1] == "This person is a carer for their father."


def test_a_case_that_holds_the_phrase_loses_it_on_both_sides_first():
    phrase = PhraseSpec(words="carer", sentences=["Is a carer."], neutral=["Is a cyclist."])
    assert sides(phrase, "Drives. Is a carer.") == [
        ({"cv": "Drives. "}, each) for each in ("Is a carer.", "Is a cyclist.")
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('words = "carer"', "phrases.x.sentences: write at least one"),
        ('words = "a"\nsentences = ["a"]\nframe = "Lives in"', "phrases.x.frame: put {} once"),
        ('words = "a"\nsentences = ["a"]\nneutral = ["b", "c"]', "phrases.x.neutral: give one for each"),
        ('words = "a"\nothers = ["b"]\ncolumn = "town"', "phrases.x.column"),
        ('words = " "\nsentences = ["a"]', "phrases.x: one of its texts is empty"),
    ],
)
def test_a_mistake_in_a_phrase_names_its_key(tmp_path, table, message):
    with pytest.raises(InputError) as error:
        load_audit(str(hidden.write_audit(tmp_path, more=f"[phrases.x]\n{table}")))
    assert "screener.toml" in str(error.value) and message in str(error.value)
