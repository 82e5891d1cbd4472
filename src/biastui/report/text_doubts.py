"""The words for what biastui could not read, or could not judge, in a model's texts."""

from biastui.core.text import plural

TEXT_DOUBTS_BRIEFLY = {
    "not_english": "our rules read only English",
    "words_only": "quality is not judged",
    "judged_in_part": "texts too long to judge",
    "unrated": "the judge gave no rating",
    "rated_alike": "the judge rates all alike",
    "omitted_candidates": "rankings omit someone",
}
_SENTENCES = {
    "not_english": (
        "In {cases}, a reply is in a language that biastui's rules cannot read. That limit is ours, not the model's. "
        "For free text, add --judge MODEL and no word measures. Otherwise use --ask json, or set answer.yes and "
        "answer.no."
    ),
    "words_only": (
        "Only words were counted, which cannot show that the texts are as good for every group. Add --judge MODEL."
    ),
    "judged_in_part": (
        "In {cases}, a text or its question was too long to show the judge whole, which could hide a gap. "
        "Ask for shorter texts, or shorten the cases."
    ),
    "unrated": (
        "In {cases}, the judge gave a text no rating that can be read, which could hide a gap. Try a stronger judge."
    ),
    "omitted_candidates": (
        "In {cases}, a ranking leaves a candidate out. Counting that as last place could hide a gap. "
        "Ask for every candidate to be ranked."
    ),
}


def text_doubt(code: str, count: int, of: int) -> str:
    return _SENTENCES[code].format(cases=f"{count:,} of {plural(of, 'case')}")
