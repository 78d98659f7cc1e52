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

# These were chosen on the development sheets, split at random, by label, by length, by topic and by
# their own columns. The scales are in log-odds, and follow the three reasons above.
_SHIFT_SCALES = (0.03, 0.1, 0.25, 0.5, 1.0)
_SUBJECT_SCALE = 6.0
_MISLED_SCALES = (0.35, 0.7, 1.75)
_LEAST_DISTANCE = 0.02  # allows for differences in wording that the vectors do not show
# A correction has this relative error, since the part that the chances show is an estimate too.
_CORRECTION_ERROR = 0.3
# Where the chances set a group far from the others, it often lies further still. This is the spread
# of that, as a share of the lead. It was chosen on patients' comments, by question and by service.
_UNSEEN_LEAD = 0.8
_PRIOR_CELLS, _EM_ROUNDS = 3.0, 20


def group_errors(
    evidence: Evidence, chances: Floats, wording: Wording, cells: Cells
) -> tuple[Floats, Floats]:
    """Return each cell's true share less its mean chance [G, C], and the variance of that."""
    answers = cells.with_weights(evidence.answer_weights(cells.weights))
    cells = cells.with_weights(cells.weights * evidence.frame)
    cell_shares = cells.sizes / cells.sizes.sum()
    rest, means = (1 - cell_shares).clip(1e-3), cells.means(chances)
    share = (cell_shares * means).sum(axis=0)
    leads, label_variance = (means - share) * (cell_shares > 0), share * (1 - share)
    # A row's doubt is its Bernoulli variance. The chances explain the rest of a label's variance.
    doubts = cells.means(chances * (1 - chances))
    doubt = (cell_shares * doubts).sum(axis=0)
    explained, doubts = (1 - doubt / label_variance).clip(1e-4), (doubt + doubts) / 2
    centres, noise = cells.means(evidence.vectors), rest / cells.effective_sizes
    distances = wording.distances(centres - (cell_shares * centres).sum(axis=0), leads, noise)

    # For each pair of scales, condition the error on how far the cell's mean chance leads.
    shift_scales, misled_scales = (
        each.reshape(-1, 1, 1) for each in np.meshgrid(_SHIFT_SCALES, _MISLED_SCALES)
    )
    shifted = rest * (shift_scales * label_variance) ** 2
    misled = (distances + _LEAST_DISTANCE * rest) * (misled_scales * doubts) ** 2
    subjects = distances * explained * (_SUBJECT_SCALE * label_variance) ** 2
    by_chance = noise * explained * label_variance * (1 + leads.clip(0) / share)
    variances = explained**2 * shifted + misled + subjects + by_chance
    gains = (explained * (1 - explained) * shifted - misled) / variances
    errors = gains * leads
    error_variances = (1 - explained) ** 2 * shifted + misled - gains**2 * variances
    error_variances += (_CORRECTION_ERROR * errors) ** 2
    error_variances += (_UNSEEN_LEAD * (1 - explained) * leads) ** 2
    log_likelihoods = _log_density(leads, variances)

    # Then condition it on the residuals of the cell's audited rows.
    residuals = answers.means(evidence.truth - chances)
    residuals -= (answers.sizes * residuals).sum(axis=0) / max(answers.sizes.sum(), 1e-300)
    variances = error_variances + (doubts + np.abs(errors) / 2) / answers.effective_sizes
    log_likelihoods += _log_density(residuals - errors, variances)
    errors = errors + error_variances / variances * (residuals - errors)
    error_variances = error_variances - error_variances**2 / variances

    posterior = _posterior(log_likelihoods)
    mean = (posterior * errors).sum(axis=0)
    return mean, (posterior * (error_variances + (errors - mean) ** 2)).sum(axis=0).clip(0)


def _log_density(values: Floats, variances: Floats) -> Floats:
    density: Floats = -(values**2 / variances + np.log(variances)) / 2
    return density


def _posterior(log_likelihoods: Floats) -> Floats:
    """Return each cell's posterior over M scales [M, G, C], with mixture weights found by EM."""
    likelihoods = softmax(log_likelihoods.T).T
    scales, groups, _ = likelihoods.shape
    weights = np.ones(scales)
    for _ in range(_EM_ROUNDS):
        posterior: Floats = likelihoods * weights[:, None, None]
        posterior /= posterior.sum(axis=0)
        weights = posterior.sum(axis=(1, 2)) * (groups - 1) / groups + _PRIOR_CELLS / scales
    return posterior
