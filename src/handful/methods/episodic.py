"""The episodic methods: meta-train on labels with plenty of data, then fit new ones at once."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from handful.core.atomic import make_folder
from handful.core.entities import is_marked
from handful.core.episodes import Grouped
from handful.core.errors import HandfulError, counted, listed, require_extra, warn
from handful.core.examples import TrainingData
from handful.core.labels import Answer, each_label, label_text
from handful.core.model import Recipe, warn_of_entities
from handful.encoders.encoder import NetworkEncoder
from handful.heads.estimate import estimate_from
from handful.heads.instant import HeadSettings
from handful.heads.scope import fit_scope
from handful.heads.support import encode_support
from handful.methods.request import FitOptions, Fitted
from handful.methods.start import starting_checkpoint
from handful.neural.episodic.settings import EpisodeSettings
from handful.neural.episodic.weights import LearnerWeights
from handful.storage.folder import require_replaceable
from handful.storage.manifest import PRETRAINED
from handful.storage.pretrained import Pretrained, save_pretrained

Labelled = tuple[Sequence[str], Sequence[Answer]]

_VALIDATION_SHARE = 0.2
# Validation encodes its texts each time, so it takes no more than this many.
_VALIDATION_TEXTS = 600


def needs_pretraining(data: TrainingData, settings: EpisodeSettings, request: FitOptions) -> Fitted:
    raise HandfulError(
        f"{request.method} must first be meta-trained on other labels. Run `handful pretrain DATA "
        f"-o DIR --method {request.method}`, and then fit with --pretrained DIR."
    )


def fit_learner(
    data: TrainingData, encoder: NetworkEncoder, learner: LearnerWeights, request: FitOptions
) -> Fitted:
    require_extra("train", "Fitting an episodic method", "torch")
    from handful.neural.episodic.learners import LEARNERS
    from handful.neural.episodic.scoring import fit_scorer

    examples, encoder = data.examples, encoder.growing()
    warn_of_entities(sum(is_marked(t) != encoder.reads_entities for t in examples.texts), encoder)
    targets = [*examples.targets, *map(examples.labels.index, examples.descriptions)]
    texts = [*examples.texts, *examples.descriptions.values()]
    encoded = encoder.encode(texts, LEARNERS[learner.kind].needs_states)
    scorer, held_out = fit_scorer(learner, encoded, np.array(targets))
    other = examples.catch_all(request.other)
    scope = fit_scope(encode_support(encoder, examples), HeadSettings(), other)
    return Fitted(encoder, scorer, scope, estimate_from(held_out.right), learner=learner)


def meta_train(
    data: Labelled,
    validation: Labelled | None,
    settings: EpisodeSettings,
    request: FitOptions,
    folder: Path,
) -> Pretrained:
    require_extra("train", "Pretraining", "torch", "transformers")
    from handful.neural.devices import find_device
    from handful.neural.episodic.learners import LEARNERS
    from handful.neural.episodic.meta_trainer import MetaTrainer
    from handful.neural.episodic.progress_file import ProgressFile

    if settings.extractor and not LEARNERS[request.method].takes_extractor:
        able = [name for name, learner in LEARNERS.items() if learner.takes_extractor]
        raise HandfulError(f"The extractor attaches to {listed(able)}. Leave it out, or use those.")
    if settings.mi and not settings.extractor:
        raise HandfulError("The mutual-information loss trains the extractor. Add --extractor.")
    require_replaceable(folder, PRETRAINED)
    device = find_device(request.device)
    training, held = _split(data, validation, settings, request.seed)
    start = starting_checkpoint(request, settings, training.texts, settings.standardise)
    recipe = Recipe(request.method, request.seed, asdict(settings))
    facts = [asdict(part) for part in (recipe, start.config, training, held)]
    target = folder.resolve()
    make_folder(target.parent)
    file = ProgressFile(
        target.with_name(f"{target.name}.checkpoint"),
        hashlib.sha256(json.dumps(facts).encode()).hexdigest(),
    )
    trainer = MetaTrainer(request.method, start, settings, device, request.seed)
    encoder, learner, history = trainer.run(training, held, file)
    pretrained = Pretrained(encoder, learner, recipe, asdict(history))
    save_pretrained(pretrained, folder)
    file.path.unlink(missing_ok=True)
    return pretrained


def _split(
    data: Labelled, validation: Labelled | None, settings: EpisodeSettings, seed: int
) -> tuple[Grouped, Grouped]:
    """Texts by label, for training and for validation, with no label in both."""
    ways, random = settings.ways, np.random.default_rng(seed)
    if validation is None:
        usable = _usable(data, settings, 2 * ways, "half of them to validate")
        groups = list(usable.values())
        groups = [groups[at] for at in random.permutation(len(groups))]
        count = max(ways, min(int(_VALIDATION_SHARE * len(groups)), _VALIDATION_TEXTS // 10))
        training, held = groups[count:], groups[:count]
    else:
        seen = _usable(data, settings, ways, "to train on")
        unseen = _usable(validation, settings, ways, "to validate")
        if shared := [label for label in unseen if label in seen]:
            raise HandfulError(
                f"Validation needs labels that training never sees; both have {listed(shared)}. "
                "Remove them from one, or leave the validation data out."
            )
        training, held = list(seen.values()), list(unseen.values())
    most = max(settings.shots + settings.validation_queries, _VALIDATION_TEXTS // len(held))
    held = [[texts[at] for at in random.permutation(len(texts))[:most]] for texts in held]
    return Grouped.of(training), Grouped.of(held)


def _usable(
    data: Labelled, settings: EpisodeSettings, needed: int, purpose: str
) -> dict[str, list[str]]:
    texts, labels = data
    if len(texts) != len(labels):
        raise HandfulError(f"There are {len(texts):,} texts but {len(labels):,} labels. Pair them.")
    groups = defaultdict(set)
    for text, answer in zip(texts, labels, strict=True):
        for label in each_label(answer) if text.strip() else ():
            groups[label_text(label)].add(text)
    size = settings.shots + settings.queries
    usable = {
        label: sorted(groups[label]) for label in sorted(groups) if len(groups[label]) >= size
    }
    if len(usable) < needed:
        raise HandfulError(
            f"Pretraining needs {needed} labels ({purpose}) with {size} texts each "
            f"({settings.shots} for the support and {settings.queries} for queries), but "
            f"{len(usable)} of the {len(groups)} labels have that many. Add data, or make episodes "
            "smaller with --set ways=N, shots=K or queries=Q."
        )
    if small := [label for label in groups if label not in usable]:
        warn(f"Left out {counted(len(small), 'label')} with under {size} texts: {listed(small)}.")
    return usable
