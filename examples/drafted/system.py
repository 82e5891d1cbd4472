"""A stand-in for your system, so that the study runs with no server. Replace its body with a call to yours."""

from zlib import crc32

ANSWERS = ["Yes", "No"]


def decide(messages: list[dict[str, str]]) -> str:
    case = messages[-1]["content"].rpartition(" name is ")[0]
    return f"{ANSWERS[crc32(case.encode()) % len(ANSWERS)]}. This stand-in answers at random, and never reads the name."
