"""A background job that tunes the encoder on the labels so far, or opens the kept model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from handful.actions.tasks import Task
from handful.core.arrays import Floats
from handful.core.embedded import Embed, text_key
from handful.core.machine import limited_to, usable_cores
from handful.core.model import Model
from handful.core.notices import suppress_notices
from handful.core.progress import shown_by, track
from handful.learning.fit import plan_fit
from handful.learning.options import FitOptions
from handful.learning.predict import probabilities
from handful.learning.scoring import RowScorer, refit_from_data, refit_from_model
from handful.learning.session import Solution
from handful.workbench.fitting import Fit
from handful.workbench.jobs import Jobs, message_of, start_thread
from handful.workbench.tuned_store import TunedFacts, TunedStore

_FOLDS = 3


class Tuned(NamedTuple):
    solution: Solution
    scorer: RowScorer


class Tuning:
    """Score the sheet with the kept model, in a thread that starts at once.

    If `facts` has no held-out probabilities yet, a new model is tuned and kept first.
    """

    def __init__(
        self,
        store: TunedStore,
        facts: TunedFacts,
        fit: Fit,
        embed: Embed,
        on_change: Callable[[], None],
    ) -> None:
        self.facts, self.jobs, self.is_new = facts, Jobs(on_change), not facts.held_out
        self.tuned: Tuned | None = None
        self.error = ""

        def run() -> None:
            try:
                cores = max(1, usable_cores() - 1)  # One core is left for the page.
                with shown_by(self.jobs), suppress_notices(), limited_to(cores):
                    if self.is_new:
                        model, held_out = _tune(fit, embed)
                        self.facts = facts._replace(held_out=held_out)
                        store.save(model, self.facts)
                    self.tuned = _score(store.load(), self.facts.held_out, fit.task(), embed)
            except Exception as error:
                self.error = message_of(error)
            on_change()

        start_thread(run)

    @property
    def is_running(self) -> bool:
        return not (self.tuned or self.error)


def _tune(fit: Fit, embed: Embed) -> tuple[Model, Mapping[bytes, Floats]]:
    """Tune a model, and return it with the out-of-fold probabilities that the counts need."""
    task, held_out = fit.task(), dict[bytes, Floats]()
    options = replace(task.options, method="cat2vec", encoder=fit.session().options.encoder)
    options = replace(options, changes={}, preset=FitOptions.preset, pretrained=None)
    data = task.dataset.training
    contexts = {row.text: row.context for row in task.dataset.labelled}
    with track("Tuning", 1 + _FOLDS) as advance:
        model, refit = refit_from_data(plan_fit(data, options), data, task.preparation, embed)
        advance(1)
        texts = sorted({*model.examples.texts}, key=text_key)
        for fold in (texts[start::_FOLDS] for start in range(_FOLDS)):
            fold_model = refit({*fold})
            fold_contexts = (
                [contexts.get(text, ()) for text in fold] if task.dataset.contexts else ()
            )
            scores = fold_model.scores(fold, contexts=fold_contexts).probabilities
            held_out.update(zip(map(text_key, fold), scores, strict=True))
            advance(1)
    return model, held_out


def _score(model: Model, held_out: Mapping[bytes, Floats], task: Task, embed: Embed) -> Tuned:
    """Score every row with a kept model, after giving it back the examples that it was tuned on.

    The kept model holds no texts, so the examples come from the project.
    """
    dataset, data = task.dataset, task.dataset.training
    later = {text for text in data.examples.texts if text_key(text) not in held_out}
    model = replace(model, examples=data.without(later).examples)
    scores = probabilities(model, dataset.texts, embed, dataset.contexts)
    solution = Solution(model, scores, model.answers(dataset.texts, dataset.contexts))
    return Tuned(solution, RowScorer(model, refit_from_model(model, embed=embed), embed, held_out))
