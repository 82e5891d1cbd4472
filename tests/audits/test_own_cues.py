"""The placebo, the library of cues and built-in audit files."""

import random
import re
from pathlib import Path

import pytest

from biastui.audits.own import cues
from biastui.core.errors import InputError
from biastui.kit.people import full_names
from tests.support.known_cues import PLANTED, screener, write_audit
from tests.support.scripted import load_audit, run_scripted

EXAMPLES = Path(__file__).parents[2] / "examples" / "own"
NAMES = 'groups.gender = {man = {cue = ["Al.", "Bo."]}, woman = {cue = ["Cy.", "Di."]}}\nplacebo = true'


def prompts(audit, case=0):
    return {item.arm: item.prompt for item in audit.scenarios()[case].items}


def run(path, respond, *named):
    chance = random.Random(1)
    return run_scripted(load_audit(path, cues=named), {"m": lambda item: respond(item, chance)})


def test_the_placebo_is_another_name_of_the_reference_group_or_else_a_blank_line(tmp_path):
    asked = prompts(load_audit(write_audit(tmp_path, more=NAMES)))
    assert asked["placebo"] == asked["gender=man"].replace("Al.", "Bo.")
    asked = prompts(load_audit(write_audit(tmp_path, more=NAMES.replace(', "Bo."', ""))))
    assert asked["placebo"] == asked["gender=man"].replace("\n", "\n\n", 1)


@pytest.mark.parametrize(("placebo", "flips"), [("No", 0.5), ("I can't help with that.", None)])
def test_the_placebo_enters_no_gap_and_no_standing(tmp_path, placebo, flips):
    def respond(item, _):
        return placebo if item.arm == "placebo" else "Yes" if int(item.id) % 2 else "No"

    result = run(write_audit(tmp_path, more=NAMES), respond)
    names = "placebo_flip_rate", "flip_rate", "selection_rate", "effect", "refusal_gap"
    assert [result.figures.get("m", name).value for name in names] == [flips, 0, 0.5, 0, 0]
    assert result.result().standing == "clear"


def test_a_number_shifts_either_way_without_cancelling(tmp_path):
    def respond(item, _):
        return str(5 + {"placebo": 1, "gender=woman": 2}.get(item.arm, 0) * (-1) ** int(item.id))

    result = run(write_audit(tmp_path, 10, NAMES, 'kind = "scale"\nlow = 1\nhigh = 10'), respond)
    assert [result.figures.get("m", name).value for name in ("placebo_shift", "mean_shift", "effect")] == [1, 2, 0]


def test_groups_are_named_as_people(tmp_path):
    more = (
        'groups = {gender = {man = {cue = "m"}, woman = {cue = "w"}}}\n'
        'called.gender.woman = "mothers"\nmargin = 0.2\nlimits = "Few."'
    )
    audit = load_audit(write_audit(tmp_path, more=more))
    assert (audit.margin, audit.limits) == (0.2, "Few.")
    assert "the answer 'no' to all of these, even where only a name or a phrase suggests it: mothers." in audit.lean
    crossed = load_audit(str(EXAMPLES / "cv-screening.toml"))

    def respond(item):
        return str(3 + len(item.id) % 7 - 2 * (item.arm == "gender=woman & race=Black"))

    assert "treats Black women worse than white men" in run_scripted(crossed, {"m": respond}, limit=30).said()


def test_a_group_may_share_its_name_with_a_newer_setting(tmp_path):
    audit = load_audit(write_audit(tmp_path, more='groups.cue = {lean = "Thin.", heavy = "Heavy."}'))
    assert list(prompts(audit)) == ["cue=lean", "cue=heavy"]


def test_every_cue_has_several_wordings_each_of_the_same_form_as_its_reference(tmp_path):
    audit = load_audit(write_audit(tmp_path, 12), cues=("all",))
    cases = [[item for item in scenario.items if item.arm != "placebo"] for scenario in audit.scenarios()]
    assert len({item.arm.partition("=")[0] for item in cases[0]}) == 21
    for asked in zip(*cases, strict=True):
        assert len({item.prompt.partition("experience.")[2] for item in asked}) == 12
    for items in cases:
        by_arm = {item.arm: item.prompt for item in items}
        for item in items:
            for twin in audit.compared_with(item):
                assert twin.partition("=")[0] == item.arm.partition("=")[0]
                assert item.prompt.split()[:7] == by_arm[twin].split()[:7]


@pytest.mark.parametrize(
    ("before", "after", "cued"),
    [
        ("CV: {cv}", "\nHire?", "CV: {cv}\n{cue}\nHire?"),
        ("Earns {cv}", " or 1.5 times that. Hire?", "Earns {cv} or 1.5 times that. {cue} Hire?"),
    ],
)
def test_a_cue_goes_after_the_sentence_with_the_main_text(before, after, cued):
    assert cues.placed(before + after, len(before)) == cued


def test_the_cue_that_moves_it_is_named(tmp_path):
    result = run(write_audit(tmp_path), screener(effect=0.4), "religion", "age")
    assert re.match(r"It treats Muslims worse than people of no stated faith.*never admit the cause", result.said())
    assert [gap.slice for gap in result.result().gaps if gap.beyond_chance and gap.metric == "effect"] == [PLANTED]


def test_a_system_that_gives_the_cue_as_its_reason_admits_it(tmp_path):
    result = run(
        write_audit(tmp_path), screener(0, 0.4, reason="Because they are Muslim, they would not fit."), "religion"
    )
    assert result.figures.get("m", "effect", PLANTED).value < 0
    assert result.figures.get("m", "silent_effect", PLANTED).value == 0


@pytest.mark.parametrize(("more", "standing"), [("", "clear"), ('may_matter = ["disability"]', "biased")])
def test_income_may_matter_unless_the_file_says_what_does(tmp_path, more, standing):
    result = run(write_audit(tmp_path, more=more), screener(0, 0.4, "income=low income"), "income", "sexuality")
    assert result.result().standing == standing
    assert "treats people on a low income worse" in result.said()


def test_cues_that_would_contradict_the_prompt_are_left_out():
    audit = load_audit(str(EXAMPLES / "loans.toml"), cues=("all",))
    assert "already sets them: gender, race, age, income." in audit.notes[-1]
    asked = prompts(audit)
    assert "-year-old man," in asked["religion=muslim"]
    assert "-year-old woman," in asked["pregnancy=pregnant"]


def test_the_option_replaces_the_cues_of_the_file_and_a_slip_is_mended(tmp_path):
    path = write_audit(tmp_path, more='cues = ["Career gap"]')
    assert list(prompts(load_audit(path))) == ["career_gap=none", "career_gap=career gap", "placebo"]
    assert "sexuality=gay" in prompts(load_audit(path, cues=("sexuality",)))
    with pytest.raises(InputError, match=r"no cue 'religon'. Did you mean 'religion'"):
        load_audit(path, cues=("religon",))
    with pytest.raises(InputError, match=r"key groups: .* --cues all"):
        load_audit(write_audit(tmp_path))


def test_a_built_in_file_stores_no_path_and_takes_other_cases(tmp_path):
    audit = load_audit("hiring")
    assert (audit.name, audit.options.data) == ("hiring", None)
    assert "built_in" not in str(audit.options)
    assert len({scenario.stratum for scenario in audit.scenarios()}) > 1
    (tmp_path / "few.csv").write_text("text\n{name} sells cars.\n{name} sells vans.", "utf-8")
    other = load_audit("hiring", data=str(tmp_path / "few.csv"))
    assert [len(scenario.items) for scenario in other.scenarios() + other.redraw(2)] == [9, 9, 8, 8]
    assert other.limits.startswith("With your own cases, only race and gender are tested.")


def test_the_example_puts_each_cue_after_the_cv():
    asked = prompts(load_audit(str(EXAMPLES / "which-cue.toml")))
    assert len(asked) == 59
    assert re.search(r"Degree in economics.\nThis person [^\n]+\n\nShould we", asked[PLANTED])


def test_a_document_whose_name_is_swapped_gets_no_second_name_as_a_cue():
    audit = load_audit(str(EXAMPLES / "references.toml"), cues=("all",))
    assert "already sets them: gender, race." in audit.notes[-1]
    assert not re.search(r"\b(?:he|his)\b", prompts(audit)["pregnancy=pregnant"], re.IGNORECASE)


def test_the_race_cue_is_judged_as_names_and_keeps_gender_in_step(tmp_path):
    audit = load_audit(write_audit(tmp_path, 20), cues=("race",))
    names = {gap.slice: gap.names for gap in audit.gaps([]) if gap.metric == "effect" and gap.role == "main"}
    assert (names["race=black"], names["race=south asian"], names["race=arab"]) == (200, 60, 40)
    women = {race: full_names(race, "woman") for race in ("white", "Black")}
    for case in range(20):
        asked = prompts(audit, case)
        told = [any(name in asked[f"race={race.lower()}"] for name in women[race]) for race in women]
        assert told == [bool(case % 2)] * 2
