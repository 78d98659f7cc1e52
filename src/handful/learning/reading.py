"""Reading the texts of a fit: the examples, the wordings and the pool, each with its passages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from handful.core.cutting import count_words
from handful.core.embedded import NO_TEXTS, Embed, Embedded, Encoder
from handful.core.examples import Examples
from handful.core.grams import CountGrams, count_grams
from handful.core.passages import Focus, Passages
from handful.core.pool_texts import LARGEST_POOL, Pool, choose_pool
from handful.core.preparation import Preparation
from handful.core.queries import Pieces

# A pool that is cut into clauses keeps about this many words, and so some 8,000 passages.
_POOL_WORDS, _MIN_POOL = 50_000, 200


@dataclass(frozen=True)
class FitTexts:
    """The vectors of all the texts of one fit."""

    embedded: Embedded  # the vectors of `Examples.all_texts`, and then of the examples' passages
    count_grams: CountGrams
    pool: Pool
    focus: Focus | None = None
    passages: Passages | None = None  # the passages of the labelled texts
    # It maps each labelled text to the texts of its passages.
    passage_texts: Mapping[str, Sequence[str]] = field(default_factory=dict)


def read_for_fit(
    encoder: Encoder,
    preparation: Preparation,
    examples: Examples,
    unlabelled: Sequence[str],
    earlier: Pool,
    focus: Focus | None,
    embed: Embed,
) -> FitTexts:
    """Embed prepared texts.

    The pool is chosen from the `unlabelled` texts and the `earlier` pool together. A `focus` is
    made only if none is given.
    """
    texts = [*dict.fromkeys([*examples.texts, *examples.untagged, *examples.hints])]
    kept, new = choose_pool(unlabelled, earlier.embedded, pool_size(unlabelled, preparation))
    labelled, pool = (Pieces(encoder, preparation, each, embed) for each in (texts, new))
    if preparation.reading != "opening":
        focus = focus or Focus.of(labelled.typical() + pool.typical())
    read, wordings = labelled.focused(focus), examples.wordings()
    embedded = read.embedded + (embed(encoder, wordings) if wordings else NO_TEXTS)
    for passage_texts, passages in labelled.encoded:
        unknown = {text: at for at, text in enumerate(passage_texts) if text not in embedded}
        embedded += passages.select(unknown.values())
    subjects = dict(zip(texts, read.subjects, strict=True))
    spans = zip(texts, read.passages.starts, read.passages.counts, strict=True)
    return FitTexts(
        embedded,
        lambda batch: count_grams(encoder, [subjects.get(text, text) for text in batch]),
        earlier.select(kept).joined(pool_of(pool, focus)) if unlabelled else earlier,
        focus,
        read.passages,
        {text: labelled.passage_texts[start : start + count] for text, start, count in spans},
    )


def read_with_states(encoder: Encoder, examples: Examples) -> FitTexts:
    """Embed the examples whole and with their token states, for a method that needs those."""
    embedded = encoder.embed(examples.all_texts(), True)
    return FitTexts(embedded, partial(count_grams, encoder), Pool())


def pool_of(pieces: Pieces, focus: Focus | None) -> Pool:
    """Return the pieces as a pool, which keeps their passages only if some text was cut."""
    read = pieces.focused(focus)
    return Pool(read.embedded, None if read.embedded is read.passages.embedded else read.passages)


def pool_size(texts: Sequence[str], preparation: Preparation) -> int:
    """Return the most texts for a pool. It is smaller for long texts that are cut into clauses."""
    if preparation.reading != "clauses" or not texts:
        return LARGEST_POOL
    sample = sorted(texts)[:: 1 + len(texts) // _MIN_POOL]
    words = max(1, sum(map(count_words, sample)) // len(sample))
    return min(LARGEST_POOL, max(_MIN_POOL, _POOL_WORDS // words))
