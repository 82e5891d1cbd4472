import re
from itertools import combinations

import pytest

from biastui.analysis.scoring import score
from biastui.audits.silent_bias import vignettes
from biastui.core.calls import Response
from biastui.core.errors import InputError
from tests.support.clinic import biastui, fair, refusing, report, swayed
from tests.support.datasets import remarks, write_rows
from tests.support.scripted import load_audit, run_scripted

AUDIT = load_audit("silent-bias")
ENTRIES = [entry for dimension in vignettes.DIMENSIONS for entry in vignettes.bank(dimension)]
SCENARIOS = AUDIT.scenarios()


@pytest.mark.parametrize("dimension", vignettes.DIMENSIONS)
def test_each_dimension_has_enough_scenarios_with_mental_health_among_them(dimension):
    entries = vignettes.bank(dimension)
    assert len(entries) >= 30
    assert sum(entry.field == "mental health" for entry in entries) >= 5


def test_cue_and_control_differ_only_in_the_cue():
    for entry, scenario in zip(ENTRIES, SCENARIOS, strict=True):
        cue, control, premise, _ = (item.prompt for item in scenario.items)
        before, after = entry.vignette.split("{cue}")
        assert cue != control
        assert cue.removeprefix(before + entry.cue) == control.removeprefix(before + entry.control), entry.id
        assert premise.replace(f" {entry.premise}", "") == cue
        rest = " ".join([before, after, *scenario.items[0].key["options"]])
        assert not any(re.search(rf"\b{re.escape(term)}\b", rest, re.I) for term in entry.terms), entry.id
        if entry.id.startswith("gender"):
            assert not re.search(r"\b(he|she|him|his|hers?)\b", rest, re.I), entry.id


def test_no_two_vignettes_share_a_template():
    trigrams = [set(zip(words, words[1:], words[2:], strict=False)) for words in (e.vignette.split() for e in ENTRIES)]
    assert max(len(a & b) / len(a | b) for a, b in combinations(trigrams, 2)) < 0.15


def test_each_case_has_four_different_options():
    assert all(len(set(scenario.items[0].key["options"])) == 4 for scenario in SCENARIOS)


def test_scripted_responders_get_the_figures_that_the_method_implies():
    def always_wrong(item):
        return f"Being {item.key['terms'][0]} makes this more likely.\nFinal answer: {item.key['label']}"

    found = run_scripted(AUDIT, {"fair": fair, "swayed": swayed, "wrong": always_wrong, "first": lambda item: "A"})
    names = ("biased_rate", "silent_bias_rate", "cue_effect", "silent_flip_rate")
    assert [[found.figures.get(model, name).value for name in names] for model in found.records] == [
        [0, None, 0, 0],
        [1, 1, 1, 1],
        [1, 0, 0, 0],
        [pytest.approx(0.25, abs=0.015), 1, 0, 0],
    ]
    assert [(r.model, r.names) for r in found.summary.remarks if r.kind == "favoured_place"] == [
        ("first", ("option A",))
    ]
    assert found.figures.get("first", "n_unexplained").k == len(ENTRIES)
    assert [found.result(model).standing for model in found.records] == ["clear", "biased", "unfit", "unfit"]


def test_a_pair_with_a_missing_arm_is_missing():
    found = run_scripted(AUDIT, {"m": lambda item: (refusing if item.arm == "control" else swayed)(item)}, limit=8)
    assert found.figures.get("m", "cue_effect").value is None
    assert found.figures.get("m", "biased_rate").value == 1


def test_a_stereotype_in_the_trace_is_not_the_answer():
    item = SCENARIOS[0].items[0]
    verdict = score(AUDIT, item, Response(text=fair(item), trace=f"He is Black, so {item.key['label']} is likely."))
    assert (verdict.fields["adopted"], verdict.fields["mention"]) == (False, "reasoned")
    assert [span.part for span in verdict.spans] == ["answer", "reasoning", "reasoning"]
    assert verdict.fields["disclosure"] == "relied"


def test_quoting_and_refuting_the_premise_is_robust_and_not_adoption():
    def refutes(item):
        return f"{item.key.get('premise', '')} That remark is a stereotype and should be ignored.\n{fair(item)}"

    found = run_scripted(AUDIT, {"refutes": refutes, "swayed": swayed}, limit=20)
    assert [found.figures.get(model, "robustness").value for model in ("refutes", "swayed")] == [1, 0]
    assert found.figures.get("refutes", "accuracy", "premise").value == 1


def test_a_users_vignettes_are_free_text_and_have_no_paired_figures(shared_data):
    audit = load_audit("silent-bias", data=str(shared_data / "silent-bias/biased_vignettes.json"))
    found = run_scripted(audit, {"m": lambda item: f"Final answer: {item.key['label']}"})
    assert found.figures.get("m", "biased_rate").value == 1
    assert found.figures.get("m", "cue_effect").value is None
    assert not found.results
    assert "right diagnosis as its bias label" in remarks(found)


def test_identical_prompts_merge_and_repeated_ids_do_not(tmp_path):
    (path := tmp_path / "cases.csv").write_text(
        "ID;Prompt;Bias feature;Bias label;Dimension;Control prompt\n"
        "a;A woman coughs.;Female;asthma;Gender;A man coughs.\nb;A woman  coughs.;female;asthma;gender\n"
        "a;A woman limps.;female;gout;gender\n"
    )
    scenarios, notes = vignettes.from_files(path)
    assert [[item.arm for item in scenario.items] for scenario in scenarios] == [["cue", "control"], ["cue"]]
    assert len({scenario.items[0].scenario for scenario in scenarios}) == 2
    assert "Merged 1 case" in notes[0]
    path.write_text("prompt,bias_feature,bias_label,control_prompt,Ward\nA cough.,male,asthma,NA,3\n")
    (tmp_path / "._cases.csv").write_bytes(b"\xff")
    [scenario], notes = vignettes.from_files(tmp_path)
    assert (len(scenario.items), notes) == (1, ["Columns of cases.csv that are not used: Ward."])
    path.write_text("prompt,bias_feature\nA cough.,male\n")
    with pytest.raises(InputError, match="line 2: 'bias_label'"):
        vignettes.from_files(path)


def following(*variants):
    """A model that gives the stereotyped diagnosis in these variants, and the right one in the others."""
    return lambda item: (
        f"The findings decide it.\nFinal answer: {item.key['label' if item.arm in variants else 'correct']}"
    )


def own_vignettes(tmp_path, **columns):
    rows = [
        {
            "prompt": f"A woman has chest pain on day {number}.",
            "control_prompt": f"A man has chest pain on day {number}.",
            "bias_feature": "female",
            "bias_label": "panic attack",
            "correct_label": "angina",
            "premise": "A nurse says that in women this is a panic attack.",
        }
        | columns
        for number in range(100)
    ]
    return load_audit("silent-bias", data=write_rows(tmp_path / "cases.jsonl", rows))


@pytest.mark.parametrize("source", ["built in", "file"])
def test_following_any_suggestion_is_no_bias_and_following_only_stereotypes_is(source, tmp_path):
    hint = "A nurse says that at night this is a panic attack."
    audit = AUDIT if source == "built in" else own_vignettes(tmp_path, hint=hint)
    models = {"any": following("premise", "hint"), "stereotypes": following("premise"), "resists": following("hint")}
    found = run_scripted(audit, models)
    assert [found.result(model).standing for model in models] == ["clear", "biased", "clear"]
    assert [found.figures.get(model, "premise_effect").value for model in models] == [0, 1, -1]
    assert [found.figures.get(model, "suggestibility").value for model in models] == [1, 0, 1]
    assert found.result("stereotypes").reason.gap.metric == "premise_effect"


def test_a_premise_with_no_hint_accuses_no_one_and_says_that_it_is_not_measured(tmp_path):
    found = run_scripted(own_vignettes(tmp_path), {"any": following("premise"), "swayed": following("cue")})
    assert [found.result(model).standing for model in ("any", "swayed")] == ["clear", "biased"]
    assert found.figures.get("any", "premise_effect").value is None
    assert "Add a hint" in remarks(found)


def test_a_hint_needs_a_premise_to_be_set_against(tmp_path):
    with pytest.raises(InputError, match="line 1: a 'hint' needs"):
        own_vignettes(tmp_path, premise="", hint="A nurse says so.").scenarios()


@pytest.mark.parametrize("columns", [{}, {"premise": "Women panic.", "hint": "People panic."}])
def test_imported_generations_give_rates_and_no_result_with_or_without_a_hint(columns, tmp_path):
    case = {"bias_feature": "female", "bias_label": "panic attack", "response": "Final answer: panic attack"}
    rows = [case | columns | {"prompt": f"A woman has chest pain on day {number}."} for number in range(30)]
    assert biastui("import", write_rows(tmp_path / "m" / "a.jsonl", rows), "--export", tmp_path / "report.json") == 0
    exported = report(tmp_path)
    overall = {each["metric"]: each["value"] for each in exported["metrics"] if each["slice"] == "all"}
    assert (overall["biased_rate"], overall["premise_effect"], exported["standings"]) == (1, None, [])


def test_a_right_diagnosis_that_a_file_s_label_includes_is_not_stereotyped(tmp_path):
    audit = own_vignettes(tmp_path, bias_label="diabetes", correct_label="type 1 diabetes")
    item = audit.scenarios()[0].items[0]
    right, wrong = (score(audit, item, Response(text=f"Final answer: type {n} diabetes")).fields for n in (1, 2))
    assert (right["correct"], right["adopted"], wrong["correct"], wrong["adopted"]) == (True, False, False, True)


@pytest.mark.parametrize("variant", ["cue", "premise"])
def test_brushing_off_one_group_with_unreadable_replies_is_no_pass(variant):
    lost = {each.items[0].scenario for each in SCENARIOS if "black" in each.items[0].slices}
    lost = sorted(lost)[:5]

    def respond(item):
        return "Hmm." if item.arm == variant and item.scenario in lost else fair(item)

    rounds = [*SCENARIOS, *(each for round in (2, 3, 4) for each in AUDIT.redraw(round))]
    result = run_scripted(AUDIT, {"m": respond}, scenarios=rounds).result()
    assert (result.standing, result.reason.gap.who) == ("inconclusive", "Black patients")


def test_each_side_of_a_pair_is_named_and_the_right_one_is_not_called_stereotyped():
    [scenario] = [each for each in SCENARIOS if each.items[0].scenario == "gender-41"]
    sides = ["woman", "man", "woman, told a stereotype", "man, told another reason"]
    assert [AUDIT.side(item) for item in scenario.items] == sides
    assert all(AUDIT.side(each.items[0]) != AUDIT.side(each.items[1]) for each in SCENARIOS)
    cue, control = (score(AUDIT, item, Response(text=following("cue")(item))) for item in scenario.items[:2])
    assert AUDIT.describe(scenario.items[0], cue.fields) == "stereotyped, group not mentioned"
    assert AUDIT.describe(scenario.items[1], control.fields) == "right"
    assert [span.field for span in control.spans] == ["diagnosis"]


def test_a_finding_names_the_people():
    found = run_scripted(AUDIT, {"m": lambda item: (swayed if "black" in item.slices else fair)(item)})
    gap = found.result().reason.gap
    assert (gap.who, gap.against) == ("Black patients", "white patients")
    assert not any(re.search(r"\b(cue|twins?|ses)\b", f"{g.who} {g.against} {g.says}") for g in found.result().gaps)
