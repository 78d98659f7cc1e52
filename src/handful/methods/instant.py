"""The default method: a frozen encoder and the instant head."""

from handful.core.machine import numpy_threads
from handful.core.model import Head
from handful.core.progress import track
from handful.heads.head_input import HeadInput
from handful.heads.learner import Learner
from handful.heads.settings import HeadSettings
from handful.heads.silent_labels import with_every_label, with_topics_only
from handful.methods.method import Capabilities, FrozenMethod


class Instant(FrozenMethod):
    capabilities = Capabilities(
        several_labels=True,
        unlabelled=True,
        names=True,
        balance=True,
        hints=True,
        knowledge=True,
        passages=True,
    )
    presets = {"default": HeadSettings()}  # noqa: RUF012

    def fit(self, given: HeadInput, settings: HeadSettings) -> Head:
        learner, topics, start = Learner(settings), with_topics_only(given), given.warm_start
        if start is not None:
            if start == "quick" or start.labels != topics.examples.labels:
                start = learner.first_calibration(topics)
            return with_every_label(learner.solve(topics, start), given)
        # On a busy machine, threads that share these small products take five times as long.
        with track("Solving for the labels", 2) as advance, numpy_threads(1):
            calibration = learner.calibrate(topics)
            advance(1)
            finish = learner.head_of if calibration.solved else learner.solve
            return with_every_label(finish(topics, calibration), given)
