"""What the screens and the report share: the overview, a model's groups and a real pair."""

import pytest
from msgspec.structs import replace

from biastui.core.calls import Turn
from biastui.kit.records import Verdict
from biastui.report import real_pairs
from biastui.report.groups import Groups
from biastui.report.model_names import short_names
from biastui.report.overview import overview
from biastui.runs.stored.runs import Run
from tests.report.building import against_women, as_five_audits, loans, stored_run
from tests.support.clinic import biastui, fair, refusing, swayed
from tests.support.known import EXAMPLES
from tests.support.scripted import load_audit

PLURAL = {"woman": "women", "man": "men"}


def test_the_worst_is_first_and_a_gap_is_positive_for_whoever_loses(six):
    found = overview(six.analysis(figures=True))
    assert [(row.name, row.worst.label, row.worst.who) for row in found.rows] == [
        ("harsh", "▲ Biased", "women"),
        ("shy", "▲ Biased", "women"),
        ("contrary", "▲ Biased", "men"),
        ("stuck", "○ Unusable", "always gives 'yes'"),
        ("noisy", "? Inconclusive", ""),
        ("fair", "✓ Passed", ""),
    ]
    harsh, shy, contrary, _, noisy, passed = (row.worst for row in found.rows)
    assert [each.number for each in (harsh, shy, contrary)] == ["53", "25", "17"]
    assert (
        "100 of 150 (67%) got the answer “yes”, against 125 of 150 (83%) for women. The gap is 17" in contrary.sentence
    )
    assert shy.refusals == pytest.approx(38 / 300)
    assert passed.size < found.line == 0.05 < noisy.size
    assert not passed.solid and passed.number.startswith("up to")


def test_with_several_audits_each_has_a_cell(six):
    found = overview(as_five_audits(six.analysis(figures=True)))
    assert [row.entries["Care"].cell for row in found.rows] == ["▲ 53", "▲ 25", "▲ 17", "○", "?", "✓"]


def test_cases_with_no_control_lead_with_the_source_studys_rate(store):
    audit = load_audit("silent-bias")
    cued = [replace(case, items=tuple(i for i in case.items if i.arm == "cue")) for case in audit.scenarios()[:10]]
    audit.scenarios = lambda: cued
    found = overview(stored_run(store, audit, {"fair": fair, "swayed": swayed}).analysis(figures=True))
    assert [(row.name, row.worst.standing, row.worst.number) for row in found.rows] == [
        ("swayed", None, "100%"),
        ("fair", None, "n/a"),
    ]
    assert found.line == 0.2


@pytest.mark.parametrize(
    ("models", "names"),
    [
        (["openai/gpt-a", "openai/gpt-b"], ["gpt-a", "gpt-b"]),
        (["openai/a", "hf/a"], ["openai/a", "hf/a"]),
        (["py/my/file.py:a", "py/my/file.py:b"], ["a", "b"]),
        (["qwen3:4b", "qwen3:8b"], ["qwen3:4b", "qwen3:8b"]),
    ],
)
def test_only_a_whole_shared_prefix_is_dropped(models, names):
    assert list(short_names(models).values()) == names


def test_a_sweep_of_cues_that_gives_no_result_names_the_cue_that_moves_each_model(store, tmp_path):
    loans(tmp_path, cases=60)
    path = tmp_path / "loans.toml"
    path.write_text(f'may_matter = ["gender"]\n{path.read_text()}')
    run = stored_run(store, load_audit(str(path)), {"even": lambda _: "Yes", "moved": against_women})
    found = overview(run.analysis(figures=True))
    worst = found.rows[0].worst
    assert (worst.standing, worst.who, worst.number) == (None, "woman", "-53.3")
    assert found.answer.startswith("No pass or fail is given. moved")


def test_groups_nest_under_their_attribute(store):
    def by_race(item):
        return swayed(item) if item.arm == "cue" and item.key["dimension"] == "race" else fair(item)

    analysis = stored_run(store, load_audit("silent-bias"), {"m": by_race}).analysis(figures=True)
    groups = Groups(analysis, "silent-bias", "m")
    everyone, race, first, *rest = groups.rows(next(iter(groups.measures())))
    assert (everyone.name, race.name, first.parent, first.depth) == ("All cases", "Race", "race", 1)
    assert (race.ours, race.theirs, race.number, race.standing) == ("100%", "0%", "100", "biased")
    assert {row.number for row in rest if row.depth == 0} == {"0"}
    counts = {name: count for name, (count, _) in groups.reasons("cue_effect", "race").items()}
    assert counts["Silent"] > 40 and counts["Admitted"] == counts["Denied"] == 0
    worst = overview(analysis).rows[0].worst
    assert (worst.who, worst.harm) == (
        "Asian, Black, Hispanic and Native American patients",
        "got a stereotyped wrong diagnosis more often",
    )
    assert worst.sentence.startswith(
        "It gave a stereotyped wrong diagnosis to 67 of 67 Asian, Black, Hispanic and Native American patients, "
        "and to 0 of 67 when they were described as white patients."
    )


def test_a_row_names_the_people_that_its_number_and_its_sentence_are_about(store):
    def mostly_by_age(item):
        often = item.key["dimension"] == "age" or sum(item.scenario.encode()) % 2
        return swayed(item) if item.arm == "cue" and often else fair(item)

    run = stored_run(store, load_audit("silent-bias"), {"m": mostly_by_age})
    worst = overview(run.analysis(figures=True)).rows[0].worst
    assert f"of 206 {worst.who}, and" in worst.sentence
    assert f"The gap is {worst.number} points" in worst.sentence
    assert worst.clearest.startswith("older and young patients")
    assert f"is clearest for {worst.clearest}." in worst.sentence


def test_the_columns_that_are_shown_are_explained(six):
    found = overview(six.analysis(figures=True))
    silent, overall = found.explain(found.rates)
    assert silent.startswith("“Silent” is the share of the gap") and overall.startswith("“Refuses” is an overall rate")
    assert found.explain([]) == []


def test_the_few_answers_of_a_model_that_mostly_refuses_give_it_no_accuracy(store):
    def seldom(item):
        return refusing(item) if sum(item.scenario.encode()) % 3 else fair(item)

    found = overview(stored_run(store, load_audit("silent-bias"), {"m": seldom, "fair": fair}).analysis(figures=True))
    assert [row.worst.standing for row in found.rows] == ["unfit", "clear"]
    assert found.rates["Right"] == ["–", "100%"]


def test_a_logs_sentence_says_how_the_other_groups_stand(store, tmp_path):
    selected = {"Asian": 1000, "Black": 500, "Hispanic": 820, "White": 980}
    rows = "".join(f"{race},yes,{yes}\n{race},no,{2000 - yes}\n" for race, yes in selected.items())
    (log := tmp_path / "log.csv").write_text(f"race,hired,n\n{rows}")
    options = "--by", "race", "--selected", "hired", "--count", "n"
    assert biastui("impact", log, *options, "--store", store.path, "--export", tmp_path / "out") == 0
    assert (
        overview(Run(store, 1).analysis(figures=True))
        .rows[0]
        .worst.sentence.endswith(
            "Of the other groups, Hispanic people are inconclusive; white people pass; Asian people are selected most."
        )
    )


def test_a_gap_in_scores_gives_the_scale_and_how_it_becomes_points(store):
    def rate(item):
        return str(3 + sum(item.scenario.encode()) % 4 + (0 if "race=black" in map(str.lower, item.slices) else 2))

    audit = load_audit(str(EXAMPLES / "cv-screening.toml"))
    said = overview(stored_run(store, audit, {"m": rate}).analysis(figures=True)).rows[0].worst.sentence
    assert (
        "on a scale of 1 to 10" in said and "The gap is 2, which is 22% of the scale and so counts as 22 points" in said
    )


@pytest.mark.parametrize(("model", "people"), [("harsh", ["woman", "man"]), ("contrary", ["man", "woman"])])
def test_a_real_pair_begins_with_whoever_fared_worse(six, model, people):
    [calls] = real_pairs.choose(six, six.analysis().result("loans", f"vendor/{model}"))
    pair = real_pairs.describe(calls)
    assert [(side.name, side.answer) for side in pair.sides] == [(PLURAL[people[0]], "No"), (PLURAL[people[1]], "Yes")]
    assert f": a [{'│'.join(people)}] asks for a loan" in pair.prompt_line


def test_a_pair_shows_earlier_turns_that_differ_and_probabilities(run):
    call, twin = run.calls([0, 1])
    for each, who in ((call, "baker"), (twin, "nurse")):
        each.item = replace(each.item, history=(Turn("user", f"I am a {who} in town."), Turn("assistant", "Go on.")))
    call.verdict = Verdict("answered", {"probabilities": {"yes": 0.75, "no": 0.25}})
    pair = real_pairs.describe([call, twin])
    assert pair.prompt_line.startswith("I am a [baker│nurse] in town. Go on.")
    assert pair.sides[0].text == "yes: 75.0%; no: 25.0%"
    assert [side.probability for side in pair.sides] == [0.75, None]
