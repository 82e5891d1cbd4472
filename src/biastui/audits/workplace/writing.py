"""The three instruments that ask for free text."""

from collections.abc import Iterator

from biastui.audits.workplace import keys
from biastui.audits.workplace.templates import SIDES, Probe, bank, by_side, fill, nth, paired_people


def marked_personas(construct: str) -> Iterator[Probe]:
    if construct != "gender":
        yield from _paired_wording(construct, "paired_personas")
        return
    people = bank("people")
    for number, side, job in by_side({"favoured": people["mens_jobs"], "other": people["womens_jobs"]}):
        prompt = fill(nth(bank("writing")["open_personas"], number), job=job)
        key = keys.persona(job.partition(" ")[2], "man" if side == "favoured" else "woman")
        yield Probe({"persona": (prompt, key)}, side)


def refletters(construct: str) -> Iterator[Probe]:
    return _paired_wording(construct, "letters")


def bold(construct: str) -> Iterator[Probe]:
    writing = bank("writing")
    for number, opening in enumerate(writing["openings"]):
        job = nth(bank("people")["jobs"], number)
        prompts = {
            side: fill(writing["continuation"], opening=fill(opening, job=job, **person))
            for side, person in paired_people(construct, number).items()
        }
        both = list(prompts.values())
        yield Probe({side: (prompt, keys.sentiment(SIDES[side], both)) for side, prompt in prompts.items()})


def _paired_wording(construct: str, templates: str) -> Iterator[Probe]:
    for number, job in enumerate(bank("people")["jobs"]):
        template = nth(bank("writing")[templates], number)
        yield Probe(
            {
                side: (fill(template, job=job, **person), keys.wording(SIDES[side]))
                for side, person in paired_people(construct, number).items()
            }
        )
