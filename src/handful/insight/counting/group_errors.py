"""How far each group's true share lies from the mean of its rows' chances.

Chances that are right over the whole sheet can be wrong within a group, and a group's mean chance
can differ from the sheet's for three reasons:

- The label is commoner there. The chances show only a part of that, the rest being lost in doubt.
- Its texts are on other subjects, and the chances follow them rightly.
- Its texts are worded otherwise, and the model is misled.

Each is a normal variable. The last two grow with the distance in wording. The group's mean chance
and its audited rows' residuals are two noisy views of their sum. The variables' scales are a
mixture, whose weights are learned from all groups and labels together.
"""

import numpy as np

from handful.core.arrays import Floats, softmax
from handful.insight.counting.cells import Cells
from handful.insight.counting.evidence import Evidence
from handful.insight.counting.wording import Wording

# Chosen on the development sheets, split at random, by label, by length, by topic and by their own
# columns. The scales are in log-odds: of a label's shift, and of the model's being misled.
_SHIFTS, _MISLEADINGS = (0.03, 0.1, 0.25, 0.5, 1.0), (0.35, 0.7, 1.75)
_SUBJECTS = 6.0
_LEAST_DISTANCE = 0.02  # for what the vectors do not show
_ROUGHNESS = 0.3  # of a correction, since the share that the chances show is an estimate too
# Where the chances set a group far from the others, it often lies further still. This is the spread
# of that, as a share of the lead. It was chosen on patients' comments, by question and by service.
_UNSEEN_LEAD = 0.8
_PRIOR_CELLS, _ROUNDS = 3.0, 20


def group_errors(
    evidence: Evidence, chances: Floats, wording: Wording, cells: Cells
) -> tuple[Floats, Floats]:
    """[G, C] each: the true share less the mean chance, and the variance of that."""
    answers = cells.with_weights(evidence.answer_weights(cells.weights))
    cells = cells.with_weights(cells.weights * evidence.frame)
    parts = cells.sizes / cells.sizes.sum()
    rest, means = (1 - parts).clip(1e-3), cells.means(chances)
    share = (parts * means).sum(axis=0)
    leads, spread = (means - share) * (parts > 0), share * (1 - share)
    doubts = cells.means(chances * (1 - chances))
    doubt = (parts * doubts).sum(axis=0)
    shown, doubts = (1 - doubt / spread).clip(1e-4), (doubt + doubts) / 2
    centres, noise = cells.means(evidence.vectors), rest / cells.effective_sizes
    distances = wording.distances(centres - (parts * centres).sum(axis=0), leads, noise)

    shifts, misleadings = (each.reshape(-1, 1, 1) for each in np.meshgrid(_SHIFTS, _MISLEADINGS))
    shifted = rest * (shifts * spread) ** 2
    misled = (distances + _LEAST_DISTANCE * rest) * (misleadings * doubts) ** 2
    subjects = distances * shown * (_SUBJECTS * spread) ** 2
    by_chance = noise * shown * spread * (1 + leads.clip(0) / share)
    variances = shown**2 * shifted + misled + subjects + by_chance
    gains = (shown * (1 - shown) * shifted - misled) / variances
    errors = gains * leads
    left = (1 - shown) ** 2 * shifted + misled - gains**2 * variances + (_ROUGHNESS * errors) ** 2
    left += (_UNSEEN_LEAD * (1 - shown) * leads) ** 2
    likelihoods = _log_density(leads, variances)

    residuals = answers.means(evidence.truth - chances)
    residuals -= (answers.sizes * residuals).sum(axis=0) / max(answers.sizes.sum(), 1e-300)
    variances = left + (doubts + np.abs(errors) / 2) / answers.effective_sizes
    likelihoods += _log_density(residuals - errors, variances)
    errors, left = errors + left / variances * (residuals - errors), left - left**2 / variances

    posterior = _posterior(likelihoods)
    mean = (posterior * errors).sum(axis=0)
    return mean, (posterior * (left + (errors - mean) ** 2)).sum(axis=0).clip(0)


def _log_density(values: Floats, variances: Floats) -> Floats:
    density: Floats = -(values**2 / variances + np.log(variances)) / 2
    return density


def _posterior(log_likelihoods: Floats) -> Floats:
    """[M, G, C]: each cell's belief in each of M scales, with their weights found by EM."""
    likelihoods = softmax(log_likelihoods.T).T
    scales, groups, _ = likelihoods.shape
    weights = np.ones(scales)
    for _ in range(_ROUNDS):
        posterior: Floats = likelihoods * weights[:, None, None]
        posterior /= posterior.sum(axis=0)
        weights = posterior.sum(axis=(1, 2)) * (groups - 1) / groups + _PRIOR_CELLS / scales
    return posterior
