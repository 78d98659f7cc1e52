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
        learner, topics = Learner(settings), with_topics_only(given)
        if (calibration := given.warm_start) is not None:
            if calibration == "quick" or calibration.labels != topics.examples.labels:
                calibration = learner.quick_calibration(topics)
            return with_every_label(learner.solve(topics, calibration), given)
        # On a busy machine, threads that share these small products take five times as long.
        with track("Solving for the labels", 2) as advance, numpy_threads(1):
            calibration = learner.calibrate(topics)
            advance(1)
            if calibration.prototypes:
                head = learner.head_of(topics, calibration)
            else:
                head = learner.solve(topics, calibration)
            return with_every_label(head, given)
