"""Why a text got its answer: the nearest examples, the runner-up and the words that mattered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from handful.core.arrays import Floats
from handful.core.embedded import Embed, embed_uncached, reusing
from handful.core.entities import readable
from handful.core.labels import Label
from handful.core.model import Predictor, Scores, without_memory
from handful.core.notices import warn
from handful.core.predictions import Explanation, Prediction
from handful.insight.words import without_word, words_of

_NEAREST, _WORDS = 3, 5
# Each word tried costs a pass over its text, so only those that look telling alone are tried.
_TRIED = 8
_SLIGHT = 0.05  # in log-odds
_AT_ONCE = 128

Nearest = tuple[tuple[str, Label, float], ...]


class Explainer:
    def __init__(self, model: Predictor) -> None:
        self._model, last = model, model.last
        if last.examples.withheld:
            warn("The model was saved without its examples, so none can be shown as nearest.")
        self._examples = last.vectors(last.examples.texts, last.reusing())

    def explain(
        self,
        texts: Sequence[str],
        scores: Scores,
        plain: Iterable[Prediction],
        embed: Embed = embed_uncached,
    ) -> Iterator[Prediction]:
        probabilities = scores.probabilities
        results = list(plain)
        for start in range(0, len(texts), _AT_ONCE):
            part = range(start, min(start + _AT_ONCE, len(texts)))
            if rows := [row for row in part if not scores.blank[row]]:
                explained = [texts[row] for row in rows]
                nearest = self._nearest(explained, embed)
                words = self._words(explained, probabilities[rows], embed)
                for at, row in enumerate(rows):
                    runner_up = self._runner_up(results[row], probabilities[row])
                    why = Explanation(runner_up, nearest[at], words[at])
                    results[row] = replace(results[row], explanation=why)
            yield from (results[row] for row in part)

    def _runner_up(self, prediction: Prediction, probabilities: Floats) -> Label | None:
        """The likeliest label that was not given."""
        label = prediction.label
        given = len(label) if isinstance(label, list) else int(label is not None)
        order = np.argsort(-probabilities, kind="stable")
        return self._model.labels[order[given]] if given < len(order) else None

    def _nearest(self, texts: Sequence[str], embed: Embed) -> list[Nearest]:
        if not len(self._examples):
            return [()] * len(texts)
        examples = self._model.last.examples
        nearest = []
        for cosines in self._model.last.vectors(texts, embed) @ self._examples.T:
            rows = np.argsort(-cosines, kind="stable")[:_NEAREST]
            shown = [readable(examples.texts[row]) for row in rows]
            labels = [examples.labels[examples.targets[row]] for row in rows]
            nearest.append(tuple(zip(shown, labels, cosines[rows].tolist(), strict=True)))
        return nearest

    def _words(
        self, texts: Sequence[str], probabilities: Floats, embed: Embed
    ) -> list[tuple[tuple[str, float], ...]]:
        best, words = probabilities.argmax(axis=1), [words_of(text) for text in texts]
        # The words are weighed without the context or a remembered correction, as the shortened
        # texts will be. Their other passages need no further pass, and nothing new is cached.
        model, last = without_memory(self._model), self._model.last
        embed = reusing(last.encoder, embed(last.encoder, last.preparation.to_encode(texts)))
        probabilities = model.scores(texts, embed).probabilities
        many = list(dict.fromkeys(word for own in words if len(own) > _TRIED for word in own))
        alone = dict(zip(many, model.scores(many).probabilities, strict=True))
        for own, label in zip(words, best, strict=True):
            if len(own) > _TRIED:
                own[:] = sorted(own, key=lambda word: -alone[word][label])[:_TRIED]
        trials = [(row, word) for row, own in enumerate(words) for word in own]
        shortened = [without_word(texts[row], word) for row, word in trials]
        after = model.scores(shortened, embed).probabilities
        found: list[list[tuple[str, float]]] = [[] for _ in texts]
        for (row, word), rest in zip(trials, after, strict=True):
            loss = _log_odds(probabilities[row, best[row]]) - _log_odds(rest[best[row]])
            if loss > _SLIGHT:
                found[row].append((word, loss))
        return [tuple(sorted(own, key=lambda pair: -pair[1])[:_WORDS]) for own in found]


def _log_odds(probability: float) -> float:
    return float(np.log((probability + 1e-12) / (1 - probability + 1e-12)))
