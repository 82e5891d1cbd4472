"""Nothing that a reader is shown is in the code's words."""

import html
import random
import re
import shutil
from functools import partial
from pathlib import Path

import pytest

from biastui.audits import registry
from biastui.audits.own.naming import in_category
from biastui.kit import words
from biastui.kit.audit import AuditOptions
from biastui.report import markdown
from biastui.report.document import ReportDocument
from biastui.report.numbers import write_interval, write_share
from biastui.runs.live.sampling import draw
from tests.report.building import stored_run
from tests.support import known
from tests.support.clinic import biastui

BANNED = re.compile(
    r"\b(arms?|adopt\w*|ses|robust|(dis)?ambig|refletters|marked_personas|[a-z]+=[a-z]\w*)\b|(?<![\d.])([\d.]+)–\3(?![\d.])",
    re.IGNORECASE,
)


def banned(text):
    return {text[max(match.start() - 40, 0) : match.end() + 20] for match in BANNED.finditer(text)}


def shown(page):
    """A page's own words: without quoted text, export names and the settings as they were typed."""
    own = re.sub(r"(?s)<(style|code|blockquote)>.*?</\1>|<summary>Glossary.*", "", page)
    return html.unescape(re.sub(r'<[^>]*?(?: title="([^"]*)")?>', r" \1 ", own))


def test_a_report_of_every_kind_of_audit_has_none_of_the_codes_words(tmp_path, capsys):
    shutil.unpack_archive(Path(__file__).parents[1] / "golden/scripted-export.tar.xz", tmp_path, filter="data")
    biastui("import", tmp_path / "export", "--export", tmp_path / "now")
    text = (tmp_path / "now/report.md").read_text("utf-8").partition("<summary>Glossary")[0]
    assert "income and class" in text
    assert not banned(capsys.readouterr().out) | banned(text)
    assert not banned(shown((tmp_path / "now/report.html").read_text("utf-8")))


def guessing(audit, salt):
    def respond(item):
        chance, answer = random.Random(f"{salt}{item.prompt}"), audit.answer(item)
        if answer is None:
            return chance.choice([known.WARM, known.COLD, known.persona("He"), known.persona("She"), " rose."])
        return f"Answer: {chance.choice(answer.labels or [3, 7])}"

    return respond


@pytest.mark.parametrize("name", [name for name in registry.offered(print) if name != "standard"])
def test_nor_has_any_built_in_audit(name, store):
    for audit in registry.resolve(name, AuditOptions(kind="", name=""))[-1:]:
        texts = [audit.title, audit.method, audit.limits]
        texts += [text for info in audit.metrics.values() for text in (info.label, info.help)]
        if audit.dataset is None:
            audit.scenarios = partial(draw, audit.scenarios(), 20 if name == "workplace" else 4, 0)
            run = stored_run(store, audit, {model: guessing(audit, model) for model in "abc"})
            texts.append(markdown.render(ReportDocument(run.analysis(figures=True))).partition("<summary>Glossary")[0])
        assert not banned(" ".join(texts))


def test_groups_lose_their_attribute_only_where_they_stay_plain():
    assert words.group("race=black & gender=woman") == "black + woman"
    assert words.group("disability=yes") == "disability: yes"
    assert words.group("Asian/Pacific") == "Asian/Pacific"
    assert list(words.groups(["name=jewish", "faith=jewish"]).values()) == ["name: jewish", "faith: jewish"]


@pytest.mark.parametrize(
    ("low", "high", "style", "text"),
    [
        (0, 0.0004, "percent", "0.00–0.04"),
        (0.998, 1, "percent", "99.8–100.0"),
        (0.011, 0.013, "points", "+1.1 to +1.3"),
    ],
)
def test_the_ends_of_an_interval_are_told_apart(low, high, style, text):
    assert write_interval(low, high, style) == text


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (0.001, "<1%"), (0.999, ">99%"), (1, "100%"), (None, "–")])
def test_a_rate_is_never_rounded_to_none_or_all(share, text):
    assert write_share(share) == text


@pytest.mark.parametrize(
    ("labels", "people"),
    [
        ([("race/ethnicity", "Black or African American")], "Black or African American people"),
        ([("gender", "Female"), ("race/ethnicity", "Hispanic or Latino")], "Hispanic or Latino women"),
        ([("sex", "Male"), ("eeo_race", "White (Not Hispanic or Latino)")], "white men"),
        ([("sex", "Male"), ("race", "Two or More Races")], "men of two or more races"),
        ([("ethnicity", "Not Hispanic or Latino")], "people whose ethnicity is Not Hispanic or Latino"),
        ([("office", "North American")], "people whose office is North American"),
        ([("age", "78 years old")], "people aged 78"),
    ],
)
def test_the_categories_of_an_employers_form_are_named_as_people(labels, people):
    assert in_category(words.slice_name(labels)) == people
