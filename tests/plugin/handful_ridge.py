"""A method in a package of its own: ridge regression onto the labels."""

from dataclasses import dataclass

import numpy as np

from handful.core.settings import Settings
from handful.plugins import LinearMethod


@dataclass(frozen=True)
class RidgeSettings(Settings):
    penalty: float = 1.0


class Ridge(LinearMethod):
    presets = {"default": RidgeSettings()}  # noqa: RUF012

    def solve(self, examples, settings):
        centre = examples.vectors.mean(axis=0)
        rows, wanted = examples.vectors - centre, np.eye(examples.label_count)[examples.targets]
        gram = rows.T @ rows + settings.penalty * np.eye(len(centre))
        weights = np.linalg.solve(gram, rows.T @ wanted).T
        return weights, -weights @ centre
