"""Which openings some prompts share, and in what batches the rest of them is read. It needs no PyTorch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

Tokens = Sequence[int]

_LEAST_SAVED = 32
"""An opening costs a pass of its own, which is not worth while for fewer tokens."""


@dataclass
class SharedOpening:
    """The first `length` tokens of `source`. Prompts are named by their places in the list that was given."""

    source: Tokens = ()
    length: int = 0
    prompts: list[int] = field(default_factory=list)
    """The prompts that share no longer opening. Each has a token left to read."""
    longer: list["SharedOpening"] = field(default_factory=list)


def shared_length(one: Tokens, other: Tokens) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def shared_openings(prompts: Sequence[Tokens]) -> SharedOpening:
    """The empty opening, from which all the others branch."""
    root = SharedOpening()
    pending = [(root, sorted(range(len(prompts)), key=lambda n: list(prompts[n])))]
    while pending:
        opening, places = pending.pop()
        if len(places) < 2:
            opening.prompts += places
            continue
        first = prompts[places[0]]
        common = shared_length(first, prompts[places[-1]])  # They are sorted, so all between share it too.
        length = min(common, len(first) - 1)
        if (len(places) - 1) * (length - opening.length) >= _LEAST_SAVED:
            opening.longer.append(SharedOpening(first, length))
            opening = opening.longer[-1]
        opening.prompts += [n for n in places if len(prompts[n]) == common]
        going_on = (n for n in places if len(prompts[n]) > common)
        branches = [list(alike) for _, alike in groupby(going_on, key=lambda n: prompts[n][common])]
        pending += [(opening, branch) for branch in branches]
    return root


def like_lengths(
    places: Sequence[int], prompts: Sequence[Tokens], most: int, held: int, padding: int
) -> Iterator[list[int]]:
    """Batches of at most `most` prompts and `held` tokens, whose lengths differ by at most `padding`."""
    batch: list[int] = []
    for place in sorted(places, key=lambda n: len(prompts[n])):
        length = len(prompts[place])
        if batch and (
            len(batch) == most or (len(batch) + 1) * length > held or length - len(prompts[batch[0]]) > padding
        ):
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch
