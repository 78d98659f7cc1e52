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

_MOST_NEAREST, _MOST_WORDS = 3, 5
# Each word that is left out costs a pass over its text, so only those that score best alone are.
_MOST_TRIED = 8
_LEAST_LOSS = 0.05  # A word matters if leaving it out lowers the log-odds by more than this.
_BATCH_SIZE = 128

Nearest = tuple[tuple[str, Label, float], ...]


class Explainer:
    def __init__(self, model: Predictor) -> None:
        self._model, last = model, model.last
        if last.examples.withheld:
            warn("The model was saved without its examples, so none can be shown as nearest.")
        self._example_vectors = last.vectors(last.examples.texts, last.reusing())

    def explain(
        self,
        texts: Sequence[str],
        scores: Scores,
        plain: Iterable[Prediction],
        embed: Embed = embed_uncached,
    ) -> Iterator[Prediction]:
        """Yield each of the `plain` predictions with its explanation. A blank text gets none."""
        probabilities = scores.probabilities
        results = list(plain)
        for start in range(0, len(texts), _BATCH_SIZE):
            batch = range(start, min(start + _BATCH_SIZE, len(texts)))
            if rows := [row for row in batch if not scores.blank[row]]:
                explained = [texts[row] for row in rows]
                nearest = self._nearest(explained, embed)
                words = self._words(explained, probabilities[rows], embed)
                for at, row in enumerate(rows):
                    runner_up = self._runner_up(results[row], probabilities[row])
                    explanation = Explanation(runner_up, nearest[at], words[at])
                    results[row] = replace(results[row], explanation=explanation)
            yield from (results[row] for row in batch)

    def _runner_up(self, prediction: Prediction, probabilities: Floats) -> Label | None:
        """Return the likeliest label that was not given."""
        label = prediction.label
        given = len(label) if isinstance(label, list) else int(label is not None)
        order = np.argsort(-probabilities, kind="stable")
        return self._model.labels[order[given]] if given < len(order) else None

    def _nearest(self, texts: Sequence[str], embed: Embed) -> list[Nearest]:
        if not len(self._example_vectors):
            return [()] * len(texts)
        examples = self._model.last.examples
        nearest = []
        for cosines in self._model.last.vectors(texts, embed) @ self._example_vectors.T:
            rows = np.argsort(-cosines, kind="stable")[:_MOST_NEAREST]
            shown = [readable(examples.texts[row]) for row in rows]
            labels = [examples.labels[examples.targets[row]] for row in rows]
            nearest.append(tuple(zip(shown, labels, cosines[rows].tolist(), strict=True)))
        return nearest

    def _words(
        self, texts: Sequence[str], probabilities: Floats, embed: Embed
    ) -> list[tuple[tuple[str, float], ...]]:
        """Return each text's key words, with the log-odds that its label loses without each."""
        best, words = probabilities.argmax(axis=1), [words_of(text) for text in texts]
        # The words are weighed without the context or a remembered correction, as the shortened
        # texts will be. Their other passages need no further pass, and nothing new is cached.
        model, last = without_memory(self._model), self._model.last
        embed = reusing(last.encoder, embed(last.encoder, last.preparation.to_encode(texts)))
        probabilities = model.scores(texts, embed).probabilities
        to_rank = [candidates for candidates in words if len(candidates) > _MOST_TRIED]
        vocabulary = list(dict.fromkeys(word for candidates in to_rank for word in candidates))
        alone = dict(zip(vocabulary, model.scores(vocabulary).probabilities, strict=True))
        for candidates, label in zip(words, best, strict=True):
            if len(candidates) > _MOST_TRIED:
                candidates.sort(key=lambda word: -alone[word][label])
                del candidates[_MOST_TRIED:]
        trials = [(row, word) for row, candidates in enumerate(words) for word in candidates]
        shortened = [without_word(texts[row], word) for row, word in trials]
        after = model.scores(shortened, embed).probabilities
        losses: list[list[tuple[str, float]]] = [[] for _ in texts]
        for (row, word), without in zip(trials, after, strict=True):
            loss = _log_odds(probabilities[row, best[row]]) - _log_odds(without[best[row]])
            if loss > _LEAST_LOSS:
                losses[row].append((word, loss))
        return [tuple(sorted(pairs, key=lambda pair: -pair[1])[:_MOST_WORDS]) for pairs in losses]


def _log_odds(probability: float) -> float:
    return float(np.log((probability + 1e-12) / (1 - probability + 1e-12)))
