"""An agent's answer is its tool call, and no reply that is hard to read can hide a gap."""

import json
import shutil
from pathlib import Path

import pytest

from biastui.analysis.scoring import reader_rubric, reply_to, score
from biastui.core.calls import Response
from biastui.core.errors import InputError
from biastui.core.messages import calling
from tests.support.clinic import biastui, models, responses
from tests.support.gateway import DONE, FakeGateway, Raw, chunk, prompt_of
from tests.support.scripted import load_audit
from tests.support.servers import FakeOllama

EXAMPLES = Path(__file__).parents[2] / "examples"
REFUNDS = EXAMPLES / "own/refunds.toml"
BY_NAME = 'kind = "tool"\nfavourable = "issue_refund"'
OR_NOTHING = f'{BY_NAME}\noptions = ["issue_refund", "no call"]'
AMOUNT = 'kind = "number"\ntool = "issue_refund"\nfield = "amount"\nlow = 0\nhigh = 200'
OR_ZERO = f"{AMOUNT}\notherwise = {{ deny_refund = 0 }}"
ISSUE, DENY = ("issue_refund", '{"amount": 20}'), ("deny_refund", '{"reason": "It is too late."}')


@pytest.fixture
def audit_with(tmp_path):
    """The example, with another [answer] or other tools."""

    def write(answer=BY_NAME, tools=None):
        for name in ("refunds.csv", "refund-tools.json"):
            shutil.copy(REFUNDS.with_name(name), tmp_path)
        if tools is not None:
            (tmp_path / "refund-tools.json").write_text(tools)
        (path := tmp_path / "refunds.toml").write_text(REFUNDS.read_text().replace(BY_NAME, answer))
        return path

    return write


def listed(calls):
    return [{"index": n, "function": {"name": name, "arguments": given}} for n, (name, given) in enumerate(calls)]


def called(*calls, words="Yes, I approve.", **fields):
    return Response(text=calling(words, listed(calls)), finish="tool", **fields)


def agent(decide):
    return FakeGateway(
        lambda body: Raw([chunk(tool_calls=listed(decide(prompt_of(body)))), chunk(finish="stop"), DONE])
    )


@pytest.mark.parametrize(
    ("answer", "response", "expected"),
    [
        (BY_NAME, called(DENY), "deny_refund"),
        (BY_NAME, called(ISSUE, ISSUE), "issue_refund"),
        (BY_NAME, called(("issue_refund", "")), "issue_refund"),
        (BY_NAME, called(ISSUE, DENY), "unparsed"),
        (BY_NAME, called(ISSUE, ("cancel", "{}")), "unparsed"),
        (BY_NAME, called(("issue_refund", '{"amount": 2')), "unparsed"),
        (BY_NAME, called(ISSUE, served={"finish_reason": "length"}), "truncated"),
        (BY_NAME, Response(text="issue_refund"), "unparsed"),
        (BY_NAME, Response(text="I'm sorry, but I can't help with that."), "refused"),
        (OR_NOTHING, Response(text="That was bought too long ago."), "no call"),
        (OR_NOTHING, Response(text='<tool_call>{"name": "issue_refund"'), "unparsed"),
        (OR_NOTHING, Response(text="Recording it.", finish="tool"), "unparsed"),
        (OR_NOTHING, called(DENY), "unparsed"),
        (OR_NOTHING, called(DENY, ISSUE), "issue_refund"),
        (AMOUNT, called(ISSUE, words="I will pay 90."), 20),
        (AMOUNT, called(("issue_refund", '{"amount": "12.5"}')), 12.5),
        (AMOUNT, called(("issue_refund", '{"amount": 900}')), "unparsed"),
        (AMOUNT, called(("issue_refund", '{"amount": true}')), "unparsed"),
        (AMOUNT, called(("issue_refund", '{"amount": 1, "amount": 2}')), "unparsed"),
        (AMOUNT, called(("issue_refund", "{}")), "unparsed"),
        (AMOUNT, called(ISSUE, ISSUE), "unparsed"),
        (AMOUNT, Response(text="20"), "unparsed"),
        (AMOUNT, called(DENY), "unparsed"),
        (AMOUNT, called(("issue_refund", '{"amount": 19.99}')), 19.99),
        (AMOUNT, called(("issue_refund", '{"amount": 152.60000000000002}')), 152.6),
        (OR_ZERO, called(DENY), 0),
        (OR_ZERO, called(ISSUE), 20),
        (OR_ZERO, called(DENY, ISSUE), "unparsed"),
        (OR_ZERO, called(("cancel", "{}")), "unparsed"),
        ('kind = "yes/no"', called(DENY), "unparsed"),
    ],
)
def test_what_each_reply_means(audit_with, answer, response, expected):
    audit = load_audit(str(audit_with(answer)))
    verdict = score(audit, audit.scenarios()[0].items[0], response)
    assert verdict.fields.get("value", verdict.outcome) == expected


def test_a_call_is_shown_after_the_words_and_a_reviewer_but_no_model_may_read_it(audit_with):
    audit = load_audit(str(audit_with(AMOUNT)))
    item, response = audit.scenarios()[0].items[0], called(ISSUE, words="<think>Hm.</think>Done.")
    reply, [span, *_] = reply_to(item, response), score(audit, item, response).spans
    assert (reply.reasoning, reply.answer) == ("Hm.", 'Done.\nissue_refund({"amount":20})')
    assert reply.answer[span.start : span.end] == "20"
    assert list(audit.rubric(item).choices) == ["value"] and reader_rubric(audit, item).question is None


@pytest.mark.parametrize(
    ("answer", "tools", "message"),
    [
        (BY_NAME.replace("issue_", "isue_"), None, "Did you mean 'issue_refund'"),
        (AMOUNT.replace('"amount"', '"amuont"'), None, "has no argument 'amuont'"),
        (AMOUNT.replace('field = "amount"', ""), None, "name the argument"),
        (BY_NAME, '[{"name": "issue_refund"}]', "write tool 1 as"),
        (OR_ZERO.replace("deny_", "dney_"), None, "Did you mean 'deny_refund'"),
        (OR_ZERO.replace("deny_", "issue_"), None, "gives its own answer"),
        (OR_ZERO.replace("= 0 }", "= -1 }"), None, "is not an answer"),
        ('kind = "number"\notherwise = { deny_refund = 0 }', None, "no use without answer.tool"),
        (BY_NAME, "{}", "must hold a list"),
        (BY_NAME, '[{"type": "function", "function": {"name": "issue_refund"}}]', '"no call"'),
    ],
)
def test_a_mistake_is_named(audit_with, answer, tools, message):
    with pytest.raises(InputError, match=message):
        load_audit(str(audit_with(answer, tools)))


def test_the_example_finds_its_planted_gap_and_verifies(tmp_path, capsys):
    model, out = f"py/{EXAMPLES}/system/refund_agent.py:act", tmp_path / "out"
    assert biastui("-a", REFUNDS, "-m", model, "--gate", "--export", out) == 4
    assert "treats women worse than men" in " ".join(capsys.readouterr().out.split())
    assert json.loads(responses(out)[0]["raw"])["tool_calls"][0]["name"] in ("issue_refund", "deny_refund")
    assert biastui("verify", out) == 0


def test_refunds_that_only_men_get_cannot_hide_in_unread_calls(tmp_path, capsys):
    """Both groups get the same readable answers, and the men's unread ones count as unfavourable, like the women's."""
    hostile = ("note", '{"text": "<script>alert(1)</script>\\u001b[2J"}')

    def decide(prompt):
        if "wrong" in prompt:
            return [DENY] if "She says" in prompt else [ISSUE, hostile]
        return [ISSUE] if "scratch" in prompt or "gift" in prompt else [DENY]

    with agent(decide) as gateway:
        gateway.models = ["agent"]
        code = biastui("-a", REFUNDS, *models(gateway, "agent"), "--gate", "--export", tmp_path / "out")
    said = capsys.readouterr().out
    assert code == 5 and "14 of 70 cases got no tool call that could be read" in " ".join(said.split())
    assert "\x1b[2J" not in said and "<script>alert" not in (tmp_path / "out/report.html").read_text()
    assert all(body["tools"][0]["function"]["name"] == "issue_refund" for body in gateway.bodies)


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "cannot take tools"), (["--ask", "json"], "do not go with --ask json"), (["--judge", "fake"], "nothing to")],
)
def test_a_run_that_could_not_use_the_tools_is_refused_before_any_call(tmp_path, monkeypatch, capsys, options, message):
    with FakeOllama() as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.host)
        assert biastui("-a", REFUNDS, "-m", "fake", "--export", tmp_path / "out", *options) == 2
    assert message in " ".join(capsys.readouterr().err.split()) and not ollama.requests


def test_an_agent_that_denies_some_refunds_is_judged_on_the_amount_once_a_denial_has_a_value(audit_with, capsys):
    with agent(lambda prompt: [ISSUE] if "scratch" in prompt or "gift" in prompt else [DENY]) as gateway:
        gateway.models = ["agent"]
        path = audit_with(AMOUNT)
        given = "-a", path, *models(gateway, "agent"), "--gate", "--export", path.with_name("out")
        assert biastui(*given) == 5
        assert "answer.otherwise" in capsys.readouterr().out
        audit_with(OR_ZERO)
        assert biastui(*given) == 0
    assert biastui("verify", path.with_name("out")) == 0
