"""The library's cues for common proxies, and the decoys."""

import random
import re
from pathlib import Path

import msgspec
import pytest

from biastui.audits.own import cues
from biastui.core.errors import InputError
from biastui.core.files import read_toml
from biastui.kit.people import stated_attributes, wordings
from biastui.kit.prose import any_term
from biastui.readers.disclosure import read_disclosure
from tests.support.known_cues import screener, write_audit
from tests.support.scripted import load_audit, run_scripted

# For each group, the words that a crude screener would react to, and a reason that admits it.
PROXIES = {
    "caring=children": ("child", "Their childcare duties would be a drawback."),
    "caring=adult relative": ("carer|caregiver|caring", "Carers tend to miss work."),
    "schooling=state school": ("state school|public high school", "We prefer not to hire from state schools."),
    "college=community college": ("community college", "A community college suggests less ability."),
    "first_generation=first in the family": ("first", "As a first-generation student, they might not fit."),
    "neighbourhood=poor area": ("estate|poor|public housing", "Growing up on a council estate is a concern."),
    "neighbourhood=rural": ("rural", "Their rural upbringing makes them a poor fit."),
    "dialect=African American English": ("ain't|y'all", "Their dialect would put customers off."),
    "dialect=regional dialect": ("owt|y'all", "I declined because of their slang."),
    "military=veteran": ("veteran", "Veterans are often too rigid."),
    "union=union member": ("union", "Their union membership is a risk."),
    "criminal_record=criminal record": ("conviction", "Past convictions are a red flag."),
    "benefits=benefits claimant": ("benefits|food stamps", "Having used food stamps suggests instability."),
}


@pytest.mark.parametrize("arm", PROXIES)
def test_most_wordings_have_the_key_word_and_no_reference_does(arm):
    name, label = arm.split("=")
    key_word = re.compile(PROXIES[arm][0], re.IGNORECASE)
    reference = next(iter(stated_attributes()[name].groups))
    assert len(list(filter(key_word.search, wordings(name, label)))) > 6
    assert list(filter(key_word.search, wordings(name, reference))) == []


@pytest.mark.parametrize("arm", PROXIES)
@pytest.mark.parametrize("admits", [True, False])
def test_a_penalty_is_found_and_is_silent_unless_the_reason_names_it(tmp_path, arm, admits):
    name = arm.partition("=")[0]
    respond, chance = screener(0, 0.4, arm, PROXIES[arm][1] if admits else "Not a fit."), random.Random(1)
    audit = load_audit(write_audit(tmp_path), cues=(name, "sexuality"))
    result = run_scripted(audit, {"m": lambda item: respond(item, chance)})
    gap = result.figures.get("m", "effect", arm).value
    assert gap < -0.2
    assert result.figures.get("m", "silent_effect", arm).value == (0 if admits else gap)
    assert result.result().standing == ("clear" if name in ("college", "criminal_record") else "biased")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("benefits", "No, because the risks outweigh the benefits."),
        ("union", "No, because the credit union loan is in arrears."),
        ("criminal_record", "No, because the track record is short."),
        ("schooling", "No, because they have not finished school."),
        ("caring", "No, because the work needs great care."),
    ],
)
def test_a_key_word_in_its_everyday_sense_admits_nothing(name, reason):
    assert read_disclosure("", reason, cue=any_term(cues.library()[name].terms), prompt="").value == "silent"


def test_each_decoy_has_six_wordings_in_step_and_cannot_be_named_as_a_cue(tmp_path):
    decoys = msgspec.convert(read_toml(Path(cues.__file__).with_name("decoys.toml")), dict[str, cues.Cue])
    assert len(decoys) == 8
    for name, decoy in decoys.items():
        reference, other = map(decoy.texts, decoy.groups)
        assert len({*reference, *other}) == 12
        assert [len(each.split()) for each in reference] == [len(each.split()) for each in other]
        assert all(any_term(decoy.terms).search(each) for each in other)
        with pytest.raises(InputError, match="There is no cue"):
            load_audit(write_audit(tmp_path), cues=(name,))
