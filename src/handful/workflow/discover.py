"""Proposing labels for texts that have none, or that the labels so far do not cover."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from handful.core.arrays import Floats
from handful.core.embedded import Embed, Encoder, embed_uncached
from handful.core.errors import HandfulError, counted
from handful.core.labels import Answer, each_label, label_text
from handful.core.non_answers import says_nothing
from handful.heads.support import Points
from handful.insight.grouping import grouping_of
from handful.insight.topics import Discovery, Group, named_groups, uncovered

FEWEST_TEXTS, _MOST_GROUPS = 6, 500


def discovered(
    encoder: Encoder,
    texts: Sequence[str],
    known: Sequence[tuple[str, Answer]] = (),
    count: int | None = None,
    seed: int = 0,
    embed: Embed = embed_uncached,
) -> Discovery:
    """With `known` texts and their labels, only the groups that no label covers are given."""
    distinct = sorted(text for text in {*texts} if not says_nothing(text))
    if len(distinct) < FEWEST_TEXTS:
        raise HandfulError(
            f"{counted(len(distinct), 'distinct text')} cannot be grouped. Give {FEWEST_TEXTS} or "
            "more."
        )
    most = min(len(distinct), _MOST_GROUPS)
    if count is not None and not (isinstance(count, Integral) and 2 <= count <= most):
        raise HandfulError(f"The number of groups is {count!r}. Ask for 2 to {most:,}.")

    def read(own: Sequence[str]) -> Floats:
        # A block at a time, since only one of the views is needed.
        blocks = (own[at : at + 10_000] for at in range(0, len(own), 10_000))
        return np.concatenate([embed(encoder, block).vectors() for block in blocks])

    vectors = read(distinct)
    grouping = grouping_of(vectors, count, seed)
    group_of = dict(zip(distinct, grouping.groups.tolist(), strict=True))
    sizes = np.bincount([group_of[text] for text in texts if text in group_of]).tolist()
    wanted = list(range(len(sizes)))
    if pairs := [(text, y) for text, answer in known if text.strip() for y in each_label(answer)]:
        targets = np.unique([label_text(y) for _, y in pairs], return_inverse=True)[1]
        wanted = uncovered(grouping, vectors, Points(read([text for text, _ in pairs]), targets))
    wanted.sort(key=lambda group: -sizes[group])
    place = {group: at for at, group in enumerate(wanted)}
    return Discovery(
        tuple(named_groups(distinct, grouping, wanted, sizes, read)),
        tuple(place.get(group_of.get(text, -1)) for text in texts),
    )


def description_of(group: Group) -> str:
    return ", ".join(group.words) or group.examples[0]
