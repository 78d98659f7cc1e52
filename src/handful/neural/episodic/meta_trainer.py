"""Meta-training: one episode a step, with early stopping on labels that training never sees."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from handful.core.checkpoint import Checkpoint
from handful.core.episodes import Grouped, pooled_accuracy
from handful.core.progress import track
from handful.core.tokenizer import TextTokenizer
from handful.neural.devices import mixed_precision, seeded, sent
from handful.neural.encoders.kinds import trainable
from handful.neural.episodic.distinct import Distinct
from handful.neural.episodic.learner import SupportSet
from handful.neural.episodic.learners import LEARNERS
from handful.neural.episodic.progress_file import History, ProgressFile
from handful.neural.episodic.scoring import episode_answers
from handful.neural.episodic.settings import EpisodeSettings, Shape
from handful.neural.episodic.weights import LearnerWeights
from handful.neural.optimiser import Optimiser, Schedule

_TRAINING, _VALIDATION = 0, 1  # so that the two never draw from one stream


class MetaTrainer:
    """Every random draw depends only on the seed and the step, so a resumed run differs
    only by the rounding of its frozen layers' cache."""

    def __init__(
        self,
        kind: str,
        start: Checkpoint,
        settings: EpisodeSettings,
        device: torch.device,
        seed: int,
    ) -> None:
        self.kind, self.settings, self.device, self.seed = kind, settings, device, seed
        self.tokenizer = TextTokenizer(start)
        layers = settings.trained_layers
        with seeded(seed, device):
            self.encoder = encoder = trainable(start, layers < 0, layers).to(device)
            sizes = encoder.width, encoder.state_width, start.architecture["vocab_size"]
            shape = Shape(*sizes, start.config.first_marker)
            self.learner = LEARNERS[kind](shape, settings).to(device)
        parts = [part for part in self.learner.modules() if isinstance(part, Distinct)]
        self._distinct = parts
        self.others = [p.estimator_optimiser for p in parts if p.estimator_optimiser is not None]
        # The extractor is a transformer layer, and learns at a transformer's rate.
        gentle = [weights for part in parts for weights in part.extractor.parameters()]
        apart = {id(weights) for part in parts for weights in part.parameters()}
        new = [weights for weights in self.learner.parameters() if id(weights) not in apart]
        (gentle if encoder.pretrained else new).extend(encoder.parameters())
        schedule = Schedule(
            settings.steps, settings.warm_up, settings.decay, settings.weight_decay, settings.clip
        )
        rates = [(gentle, settings.learning_rate), (new, settings.new_learning_rate)]
        clipped_apart = encoder.parameters() if settings.clip_apart else ()
        self.optimiser = Optimiser(rates, schedule, device, clipped_apart)

    def run(
        self, training: Grouped, validation: Grouped, file: ProgressFile
    ) -> tuple[Checkpoint, LearnerWeights, History]:
        settings = self.settings
        tokens, held = (self.tokenizer(each.texts).ids for each in (training, validation))
        ends = np.cumsum([0, *training.sizes])
        self.learner.observe([[t for row in tokens[a:b] for t in row] for a, b in pairwise(ends)])
        both = nn.ModuleList([self.encoder, self.learner])
        weights: dict[str, Tensor] = {k: v for k, v in both.named_parameters() if v.requires_grad}
        best = {name: tensor.detach().clone() for name, tensor in weights.items()}
        optimisers = [self.optimiser.adam, *self.others]
        history = file.read(weights, best, optimisers)
        if not history.steps:
            history = History([0], [self._validate(validation, held)])
        step = self.optimiser.steps = history.steps[-1]
        with track("Meta-training", settings.steps - step) as advance:
            while weights and step < settings.steps and history.since_best < settings.patience:
                both.train()
                with seeded(self.seed * 2**31 + step, self.device):
                    for _ in range(min(settings.validate_every, settings.steps - step)):
                        for part in self._distinct:
                            part.follow_schedule(self.optimiser.schedule.factor(step))
                        self.optimiser.descend(self._loss(training, tokens, step))
                        step += 1
                        advance(1)
                self.optimiser.check_losses()
                history.steps.append(step)
                history.accuracies.append(self._validate(validation, held))
                if history.since_best == 0:
                    best = {name: tensor.detach().clone() for name, tensor in weights.items()}
                file.write(history, weights, best, optimisers)
        both.load_state_dict(best, strict=False)
        learned = {k: v.cpu().numpy().copy() for k, v in self.learner.state_dict().items()}
        learner = LearnerWeights(self.kind, self.learner.shape, settings, learned)
        return self.encoder.checkpoint(), learner, history

    def _loss(self, training: Grouped, tokens: list[list[int]], step: int) -> Tensor:
        settings = self.settings
        seed = [self.seed, _TRAINING, step]
        episode = training.episode(settings.ways, settings.shots, settings.queries, seed)
        rows = [*episode.support.ravel(), *episode.queries.ravel()]
        with mixed_precision(self.device):
            texts = self.encoder([tokens[row] for row in rows], self.learner.needs_states)
        known = torch.from_numpy(episode.support_targets)
        asked = sent(episode.query_targets, self.device)
        examples = texts.select(range(len(known)))
        support = SupportSet(examples, known, settings.ways, episode.labels.tolist())
        queries = texts.select(range(len(known), len(rows)))
        return self.learner.loss(self.learner.score(self.learner.prepare(support), queries), asked)

    def _validate(self, validation: Grouped, tokens: list[list[int]]) -> float:
        settings = self.settings
        queries = min(settings.validation_queries, min(validation.sizes) - settings.shots)
        episodes = [
            validation.episode(settings.ways, settings.shots, queries, [0, _VALIDATION, number])
            for number in range(settings.validation_episodes)
        ]
        with torch.no_grad(), seeded(0, self.device):
            texts = self.encoder.eval()(tokens, self.learner.needs_states)
            answers = episode_answers(self.learner.eval(), texts, episodes)
        outcomes = [a == e.query_targets for a, e in zip(answers, episodes, strict=True)]
        return pooled_accuracy(outcomes)
