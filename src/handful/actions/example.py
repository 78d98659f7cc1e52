"""A made-up sheet of hotel reviews, with topics, tones and a score, for trying Handful out.

The reviews are put together from model-written clauses. Their labels are those of the clauses, so
no person gave them.
"""

import random
import tomllib
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from typing import Any

from handful.core.answers import Answer, Detail, Tone
from handful.tables.table import Table

TITLE = "Made-up hotel reviews"
_ROWS, _LABELLED = 1200, 60
_TRIPS = {"Couple": 0.35, "Business": 0.3, "Family": 0.25, "Solo": 0.1}
_USUAL_SCORE, _SCORE_DEVIATION, _NEUTRAL_SHARE = 8.0, 1.0, 0.01
_OPENINGS = ("", "", "", "", "We stayed two nights. ", "This was our first visit. ")


@cache
def example_topics() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("example.toml").read_text("utf-8"))


def example_table(labelled: int = _LABELLED) -> Table:
    """Return the same reviews every time, of which the first `labelled` have their labels."""
    rng, rows = random.Random(0), dict[str, list[Any]]()
    while len(rows) < _ROWS:
        day = date(2026, 1, 1) + timedelta(rng.randrange(365))
        (trip,) = rng.choices([*_TRIPS], [*_TRIPS.values()])
        if tones := _draw_tones(rng, day, trip):
            answer = Answer.with_details((topic, Detail(tone)) for topic, tone in tones.items())
            label = str(answer) if len(rows) < labelled else ""
            rows.setdefault(
                _write_review(rng, tones), [label, _draw_score(rng, tones), trip, str(day)]
            )
    lines = ([f"R{at:04}", text, *cells] for at, (text, cells) in enumerate(rows.items(), 1))
    return Table.of(TITLE, ["id", "review", "label", "recommend", "trip type", "date"], lines)


def _draw_tones(rng: random.Random, day: date, trip: str) -> dict[str, Tone]:
    """Draw a review's topics and their tones."""
    # These give the findings something to find: noise gets worse from June on, and families mind
    # the check-in most.
    factors = {"Noise": 2.2 if day.month >= 6 else 1, "Check-in": 2.5 if trip == "Family" else 1}
    tones: dict[str, Tone] = {}
    for topic, facts in rng.sample([*example_topics().items()], len(example_topics())):
        praise, complaint = facts["shares"][0], facts["shares"][1] * factors.get(topic, 1)
        choices: list[Tone | None] = ["positive", "negative", "neutral", None]
        shares = [praise, complaint, _NEUTRAL_SHARE, 1 - praise - complaint - _NEUTRAL_SHARE]
        if tone := rng.choices(choices, shares)[0]:
            tones[topic] = tone
    return tones


def _write_review(rng: random.Random, tones: dict[str, Tone]) -> str:
    sentences, last_tone = list[str](), None
    for topic, tone in tones.items():
        clause = rng.choice(example_topics()[topic][tone])
        if last_tone and rng.random() < 0.6:
            sentences[-1] += f", {'and' if tone == last_tone else 'but'} {clause}"
            last_tone = None
        else:
            sentences.append(clause[0].upper() + clause[1:])
            last_tone = tone
    return rng.choice(_OPENINGS) + ". ".join(sentences) + "."


def _draw_score(rng: random.Random, tones: dict[str, Tone]) -> int:
    effects = (
        example_topics()[topic]["effects"][1 if tone == "negative" else 0]
        for topic, tone in tones.items()
        if tone != "neutral"
    )
    return max(0, min(10, round(rng.gauss(_USUAL_SCORE + sum(effects), _SCORE_DEVIATION))))
