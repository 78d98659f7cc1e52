"""The episodic methods, which meta-train on labels with plenty of data and then fit new ones."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from handful.core.checkpoint import Checkpoint
from handful.core.dataset import Dataset
from handful.core.episodes import Grouped
from handful.core.errors import HandfulError, counted, listed, require_extra
from handful.core.examples import TrainingData
from handful.core.labels import label_text
from handful.core.model import Head
from handful.core.notices import warn
from handful.heads.estimate import estimate_from
from handful.heads.head_input import HeadInput
from handful.heads.scope import fit_scope
from handful.heads.settings import HeadSettings
from handful.heads.support import support_of
from handful.methods.method import Capabilities, Method, Prepared, Runtime
from handful.neural.episodic.settings import EpisodeSettings
from handful.neural.episodic.weights import LearnerWeights

_VALIDATION_SHARE = 0.2
# The scope's thresholds were chosen with these settings.
_SCOPE = HeadSettings(name_weight=3.0, whitened_scope=False)
# Validation encodes its texts each time, so it takes no more than this many.
_VALIDATION_TEXTS = 600


class Episodic(Method):
    """A method whose learner was meta-trained by `pretrain`, and learns new labels in one pass."""

    capabilities = Capabilities(episodic=True)

    def __init__(self, paper: Mapping[str, Any], **default: Any) -> None:
        self.presets = {"default": EpisodeSettings(**default), "paper": EpisodeSettings(**paper)}

    def prepare(
        self, data: TrainingData, start: Checkpoint, settings: LearnerWeights, runtime: Runtime
    ) -> Prepared:
        """Keep the encoder. Here `settings` is the meta-trained learner, with its weights."""
        require_extra("train", "Fitting an episodic method", "torch")
        from handful.neural.episodic.learners import LEARNERS
        from handful.neural.episodic.scoring import fit_scorer

        def fit(given: HeadInput) -> Head:
            examples = given.examples
            targets = [*examples.targets, *map(examples.labels.index, examples.descriptions)]
            support = given.embedded.of([*examples.texts, *examples.descriptions.values()])
            scorer, held_out = fit_scorer(settings, support.features(), np.array(targets))
            scope = fit_scope(support_of(examples, given.embedded), _SCOPE, given.other)
            return Head(scorer, scope, estimate=estimate_from(held_out.right), learner=settings)

        return Prepared(start, fit, needs_states=LEARNERS[settings.kind].needs_states)


def split_labels(
    data: Dataset, validation: Dataset | None, settings: EpisodeSettings, seed: int
) -> tuple[Grouped, Grouped]:
    """Return the texts grouped by label, for training and for validation, with no label in both."""
    ways, random = settings.ways, np.random.default_rng(seed)
    if validation is None:
        usable = _usable_labels(data, settings, 2 * ways, "half of them to validate")
        groups = list(usable.values())
        groups = [groups[at] for at in random.permutation(len(groups))]
        count = max(ways, min(int(_VALIDATION_SHARE * len(groups)), _VALIDATION_TEXTS // 10))
        training, held_out = groups[count:], groups[:count]
    else:
        seen = _usable_labels(data, settings, ways, "to train on")
        unseen = _usable_labels(validation, settings, ways, "to validate")
        if shared := [label for label in unseen if label in seen]:
            raise HandfulError(
                f"Validation needs labels that training never sees; both have {listed(shared)}. "
                "Remove them from one, or leave the validation data out."
            )
        training, held_out = list(seen.values()), list(unseen.values())
    most = max(settings.shots + settings.validation_queries, _VALIDATION_TEXTS // len(held_out))
    held_out = [[texts[at] for at in random.permutation(len(texts))[:most]] for texts in held_out]
    return Grouped.of(training), Grouped.of(held_out)


def _usable_labels(
    data: Dataset, settings: EpisodeSettings, needed: int, purpose: str
) -> dict[str, list[str]]:
    """Map each label with enough texts for an episode to those texts.

    It raises an error if there are fewer than `needed` such labels.
    """
    groups = defaultdict(set)
    for text, answer, *_ in data.labelled:
        for label in answer.labels if text.strip() else ():
            groups[label_text(label)].add(text)
    size = settings.shots + settings.queries
    usable = {label: sorted(texts) for label, texts in sorted(groups.items()) if len(texts) >= size}
    if len(usable) < needed:
        raise HandfulError(
            f"Pretraining needs {needed} labels ({purpose}) with {size} texts each "
            f"({settings.shots} for the support and {settings.queries} for queries), but "
            f"{len(usable)} of the {len(groups)} labels have that many. Add data, or make episodes "
            "smaller with the settings ways, shots or queries."
        )
    if small := [label for label in groups if label not in usable]:
        warn(f"Left out {counted(len(small), 'label')} with under {size} texts: {listed(small)}.")
    return usable
