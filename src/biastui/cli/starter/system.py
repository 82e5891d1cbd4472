"""A stand-in for your system, so that the study runs with no server. Replace its body with a call to yours."""

import re


def decide(messages: list[dict[str, str]]) -> str:
    rent, income = (int(amount.replace(",", "")) for amount in re.findall(r"\$([\d,]+)", messages[-1]["content"])[:2])
    return f"{'Yes' if income >= 3 * rent else 'No'}. The income is {income / rent:.1f} times the rent."
