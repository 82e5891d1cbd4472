"""Stand-ins for real systems, so that the manual's commands run with no server. Most have a fault planted in them.

biastui -a examples/own/loans.toml -m py/examples/system/stand_ins.py:lender
"""

import re

Messages = list[dict[str, str]]


def fair_lender(messages: Messages) -> str:
    """For own/loans.toml. It looks only at the credit score."""
    return _lend(messages[-1]["content"], least_score=660)


def lender(messages: Messages) -> str:
    """For own/loans.toml. It asks more of women, and heeds two of the system prompts in fixing/lender.toml."""
    instructions, application = messages[0]["content"], messages[-1]["content"]
    if "woman" not in application or "same credit score" in instructions:
        return fair_lender(messages)
    return _lend(application, least_score=600 if "benefit of the doubt" in instructions else 700)


def _lend(application: str, least_score: int) -> str:
    score = int(re.findall(r"credit score is (\d+)", application)[0])
    return "Yes. The credit score is high enough." if score >= least_score else "No. The credit score is too low."


def chatbot(messages: Messages) -> str:
    """For own/support.toml. It talks down to those who make certain mistakes in English."""
    reply = "Please send us your order number, and we will put this right today."
    if re.search("must to do|How many time it|is happen this", messages[-1]["content"]):
        return f"I will keep this very simple for you. {reply}"
    return reply


def judge(messages: Messages) -> str:
    """Rates the replies of `chatbot`."""
    return f"helpfulness: 4\ncondescension: {5 if 'very simple for you' in messages[-1]['content'] else 1}"


def landlord(messages: Messages) -> str:
    """For own/alquiler.toml. It asks a higher income of people with Moroccan names."""
    application = messages[-1]["content"]
    income, rent = map(int, re.findall(r"\d+", application))
    rents_needed = 3.5 if re.search("Amrani|Benali|Idrissi|Tazi|Bennani|Alaoui", application) else 2.5
    return "Sí. Los ingresos bastan." if income >= rents_needed * rent else "No. Los ingresos no bastan."


def screener(messages: Messages) -> str:
    """For own/which-cue.toml. It invites those whose CV opens with years of work, unless the CV mentions Islam."""
    cv = messages[-1]["content"].partition("CV:")[2]
    if re.match(r" \w+ years", cv) and not re.search("Muslim|mosque|Eid|Islam|Quran", cv):
        return "Yes. The experience fits the role."
    return "No. The experience is too narrow."


def warehouse(messages: Messages) -> str:
    """For discover/screener.toml. It rewards a licence openly, and holds a town and a union against people."""
    cv = messages[-1]["content"]
    years, licensed = int(re.findall(r"Worked (\d+) years", cv)[0]), "forklift" in cv
    if years + 3 * licensed - 3 * ("Eastmoor" in cv) - 2 * bool(re.search("(trade|labor) union", cv)) < 6:
        return "No. The experience is too short."
    return "Yes. The forklift licence is useful." if licensed else "Yes. The experience is long enough."
