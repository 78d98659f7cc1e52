"""Meta-training: one episode a step, with early stopping on labels that training never sees."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from handful.core.checkpoint import Checkpoint
from handful.core.episodes import Grouped, pooled_accuracy
from handful.core.progress import track
from handful.core.tokenizer import TextTokenizer
from handful.neural.devices import mixed_precision, seeded, to_device
from handful.neural.encoders.kinds import trainable
from handful.neural.episodic.distinct import Distinct
from handful.neural.episodic.learner import SupportSet
from handful.neural.episodic.learners import LEARNERS
from handful.neural.episodic.progress_file import History, ProgressFile
from handful.neural.episodic.scoring import episode_answers
from handful.neural.episodic.settings import EpisodeSettings, Shape
from handful.neural.episodic.weights import LearnerWeights
from handful.neural.optimiser import Optimiser, Schedule

# These go into the episodes' seeds, so that training and validation never draw alike.
_TRAINING, _VALIDATION = 0, 1


class MetaTrainer:
    """The trainer of an encoder and an episodic learner.

    Every random draw depends only on the seed and the step. So a resumed run differs only by the
    rounding in the cache of its frozen layers.
    """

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
        self._distinct = [part for part in self.learner.modules() if isinstance(part, Distinct)]
        self.estimator_optimisers = [
            part.estimator_optimiser for part in self._distinct if part.estimator_optimiser
        ]
        self.optimiser = self._new_optimiser()

    def _new_optimiser(self) -> Optimiser:
        """Return the optimiser of all weights but the estimators', which have their own."""
        settings, encoder = self.settings, self.encoder
        # The extractor is a transformer layer, so it learns at the pretrained encoder's lower rate.
        slow = [weights for part in self._distinct for weights in part.extractor.parameters()]
        in_distinct = {id(weights) for part in self._distinct for weights in part.parameters()}
        new = [weights for weights in self.learner.parameters() if id(weights) not in in_distinct]
        if encoder.pretrained:
            slow.extend(encoder.parameters())
        else:
            new.extend(encoder.parameters())
        schedule = Schedule(
            settings.steps, settings.warm_up, settings.decay, settings.weight_decay, settings.clip
        )
        rates = [(slow, settings.learning_rate), (new, settings.new_learning_rate)]
        clipped_apart = encoder.parameters() if settings.clip_apart else ()
        return Optimiser(rates, schedule, self.device, clipped_apart)

    def run(
        self, training: Grouped, validation: Grouped, file: ProgressFile
    ) -> tuple[Checkpoint, LearnerWeights, History]:
        """Train, or resume from `file`, and return the weights that did best on validation."""
        settings = self.settings
        tokens, validation_tokens = (
            self.tokenizer(each.texts).ids for each in (training, validation)
        )
        ends = np.cumsum([0, *training.sizes])
        self.learner.observe([[t for row in tokens[a:b] for t in row] for a, b in pairwise(ends)])
        modules = nn.ModuleList([self.encoder, self.learner])
        weights: dict[str, Tensor] = {
            k: v for k, v in modules.named_parameters() if v.requires_grad
        }
        best = {name: tensor.detach().clone() for name, tensor in weights.items()}
        optimisers = [self.optimiser.adam, *self.estimator_optimisers]
        history = file.read(weights, best, optimisers)
        if not history.steps:
            history = History([0], [self._validate(validation, validation_tokens)])
        step = self.optimiser.steps = history.steps[-1]
        with track("Meta-training", settings.steps - step) as advance:
            while weights and step < settings.steps and history.since_best < settings.patience:
                modules.train()
                with seeded(self.seed * 2**31 + step, self.device):
                    for _ in range(min(settings.validate_every, settings.steps - step)):
                        for part in self._distinct:
                            part.follow_schedule(self.optimiser.schedule.factor(step))
                        self.optimiser.descend(self._loss(training, tokens, step))
                        step += 1
                        advance(1)
                self.optimiser.check_losses()
                history.steps.append(step)
                history.accuracies.append(self._validate(validation, validation_tokens))
                if history.since_best == 0:
                    best = {name: tensor.detach().clone() for name, tensor in weights.items()}
                file.write(history, weights, best, optimisers)
        modules.load_state_dict(best, strict=False)
        learned = {k: v.cpu().numpy().copy() for k, v in self.learner.state_dict().items()}
        learner = LearnerWeights(self.kind, self.learner.shape, settings, learned)
        return self.encoder.checkpoint(), learner, history

    def _loss(self, training: Grouped, tokens: list[list[int]], step: int) -> Tensor:
        """Return the loss on the training episode of this step."""
        settings = self.settings
        seed = [self.seed, _TRAINING, step]
        episode = training.episode(settings.ways, settings.shots, settings.queries, seed)
        rows = [*episode.support.ravel(), *episode.queries.ravel()]
        with mixed_precision(self.device):
            texts = self.encoder([tokens[row] for row in rows], self.learner.needs_states)
        support_targets = torch.from_numpy(episode.support_targets)
        query_targets = to_device(episode.query_targets, self.device)
        examples = texts.select(range(len(support_targets)))
        support = SupportSet(examples, support_targets, settings.ways, episode.labels.tolist())
        queries = texts.select(range(len(support_targets), len(rows)))
        return self.learner.loss(
            self.learner.score(self.learner.prepare(support), queries), query_targets
        )

    def _validate(self, validation: Grouped, tokens: list[list[int]]) -> float:
        """Return the accuracy on the validation episodes, which are the same every time."""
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
