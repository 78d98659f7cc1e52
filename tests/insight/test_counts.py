"""Intervals on made-up sheets, where the truth is known."""

import numpy as np
import pytest
from made_up import made_up_sheet, summary_of

from handful import HandfulError, agree
from handful.bench.trust.counting import Scored, interval_figures, sampled_figures
from handful.heads.precision import least_confidence
from handful.insight.reporting.picture import write_picture

LOPSIDED = [0.6, 0.25, 0.1, 0.04, 0.01]
FAMILIES = ["food > taste", "food > price", "staff > speed", "staff > manner", "other"]


def by_cell(counts, field="estimate"):
    return {(*c.values, c.label): vars(c)[field] for c in (*counts.counts, *counts.parents)}


def holds(counts, sheet, groups=None, weights=1):
    """Yield, for each count, whether its interval holds the truth."""
    for count in counts.counts:
        rows = np.ones(len(sheet.truth)) if count.group is None else groups == count.group
        true = (rows * weights) @ sheet.truth[:, count.label]
        yield count.low - 0.01 <= true <= count.high + 0.01


@pytest.mark.parametrize("later", [0, 200])
@pytest.mark.parametrize("overconfidence", [1, 3])
@pytest.mark.parametrize("shares", [[0.25] * 4, LOPSIDED], ids=["even", "lopsided"])
def test_intervals_hold_and_are_narrower_than_the_samples_own(shares, overconfidence, later):
    sheets = (made_up_sheet([shares] * 2000, 2.3, overconfidence, seed) for seed in range(50))
    figures = interval_figures((summary_of(s, audit=200, later=later), s.truth) for s in sheets)
    assert 0.8 < figures["Model right"] < 0.9
    assert figures["Intervals hold"] >= 0.92
    assert figures["Accuracy holds"] >= 0.92
    assert figures["Width"] < 0.85


def test_a_threshold_keeps_its_precision_on_fresh_rows():
    sheet = Scored(*made_up_sheet([[0.25] * 4] * 3000, 2.3)[:2])
    confidences = sheet.probabilities.max(axis=1)

    def answered_after(rows):
        least = least_confidence(confidences[rows], sheet.right[rows], 0.95)
        return None if least is None else confidences >= least

    figures = sampled_figures(sheet.right, answered_after, np.random.default_rng(0))
    assert figures["Precision reached"] >= 0.9
    assert figures["Answered"] > 0.55


def test_kappa_and_alpha_match_worked_values():
    from sklearn.metrics import cohen_kappa_score

    # Krippendorff's (2011) example of two observers and five nominal values.
    first, second = "aabbdccceddA", "babbbcccedDd"
    agreement = agree([*first, None], [*second, "a"])
    assert (agreement.rows, agreement.alpha) == (12, pytest.approx(0.692, abs=1e-3))
    assert agreement.kappa == pytest.approx(cohen_kappa_score([*first.lower()], [*second.lower()]))
    assert agree(["a", "a"], ["a", "a"]).kappa is None


def test_intervals_hold_over_batches_that_differ_and_have_unequal_samples():
    frames, covered = np.repeat(np.arange(1, 7), 600), []
    shares = np.where(frames[:, None] % 2, [0.8, 0.15, 0.05], [0.1, 0.3, 0.6])
    for seed in range(40):
        sheet = made_up_sheet(shares, 1.8, 2, seed)
        sample = np.random.default_rng([seed, 1]).random(3600) < np.where(frames % 2, 0.03, 0.15)
        covered += holds(summary_of(sheet, audit=sample, frames=frames).count(), sheet)
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize("is_misled", [False, True])
def test_intervals_hold_by_group_and_with_weights(is_misled):
    """The groups differ in their labels, or else in their wording, which misleads the model."""
    groups, grouped, weighted, errors = np.repeat([*"abc"], 600), [], [], []
    odd, weights = (groups == "a")[:, None], np.where(groups == "a", 3, 1)
    shares = np.where(odd & (not is_misled), [0.25, 0.35, 0.4], [0.6, 0.25, 0.15])
    for seed in range(30):
        sheet = made_up_sheet(shares, 1.6, 1, seed, misled=odd[:, 0] * 0.6 * is_misled)
        summary = summary_of(sheet, audit=150, team=groups, weight=weights)
        grouped += holds(counts := summary.count("team"), sheet, groups)
        weighted += holds(summary.count(weight="weight"), sheet, weights=weights)
        true = [sheet.truth[groups == c.group, c.label].sum() for c in counts.counts]
        errors.append(abs(np.array([(c.estimate, c.predicted) for c in counts.counts]).T - true))
    assert min(np.mean(grouped), np.mean(weighted)) >= 0.92
    corrected, raw = np.mean(errors, axis=(0, 2))
    assert corrected < raw


@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize("several", [False, True])
def test_groups_add_up_to_the_total_and_children_to_their_parent(several, weight):
    random, sheet = np.random.default_rng(0), made_up_sheet([LOPSIDED] * 900, 1.5)
    team = np.where(sheet.truth[:, 1] | (random.random(900) < 0.3), "a", "b")
    columns = {"team": team, "day": random.choice([*"xyz"], 900), "weight": random.random(900) + 1}
    summary = summary_of(sheet, 80, 40, labels=FAMILIES, several=several, **columns)
    total, teams, days, both = (
        by_cell(summary.count(by, weight=weight)) for by in ((), "team", "day", ["team", "day"])
    )
    for (label,), estimate in total.items():
        assert sum(teams[t, label] for t in "ab") == pytest.approx(estimate, abs=0.05)
        for day in "xyz":
            assert sum(both[t, day, label] for t in "ab") == pytest.approx(
                days[day, label], abs=0.05
            )
        assert sum(both["a", d, label] for d in "xyz") == pytest.approx(teams["a", label], abs=0.05)
    alone = by_cell(summary.count(where={"team": "A"}, weight=weight))
    assert alone == {(label,): n for (team, label), n in teams.items() if team == "a"}
    children = [teams["a", "food > taste"], teams["a", "food > price"]]
    if several:
        assert max(children) <= teams["a", "food"] <= round(sum(children), 2)
    else:
        assert teams["a", "food"] == pytest.approx(sum(children), abs=0.02)
        shares = by_cell(summary.count("team", weight=weight), "share")
        assert sum(shares["b", label] for label in FAMILIES) == pytest.approx(1, abs=1e-4)


def test_weights_and_filters_of_labelled_rows_give_exact_shares():
    sheet = made_up_sheet([[1, 0], [1, 0], [0, 1], [0, 1]], 2)
    days = ["2026-03-01", "2026-03-30", "2026-03-15", "2026-04-01"]
    summary = summary_of(sheet, audit=4, day=days, weight=["0,5", "1", "2,5", ""])
    counts = summary.count(where={"day": "2026-03"}, weight="weight")
    assert [(c.estimate, c.share, c.base) for c in counts.counts] == [
        (1.5, 0.375, 4),
        (2.5, 0.625, 4),
    ]
    assert counts.basis == "The shares are of 3 rows where day is 2026-03, weighted by weight."


def test_a_label_that_the_model_lacks_is_counted_by_the_audit():
    covered, shares = [], []
    for seed in range(20):
        sheet = made_up_sheet([[0.5, 0.3, 0.2]] * 2000, 3, seed=seed)
        known = sheet.probabilities * [1, 1, 0] + [1e-9, 1e-9, 0]
        sheet = sheet._replace(probabilities=known / known.sum(axis=1, keepdims=True))
        covered += holds(counts := summary_of(sheet, audit=200).count(), sheet)
        shares.append(counts.counts[2].share)
    assert np.mean(covered) >= 0.92
    assert np.mean(shares) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("answered", [0, 30])
def test_a_split_does_not_give_away_the_predictions_that_the_audit_hides(answered):
    sheet, names = made_up_sheet([[0.5, 0.5]] * 120, 4), [f"r{at}" for at in range(120)]
    summary = summary_of(sheet, audit=np.arange(120) < 60, answered=answered, name=names)
    counts = summary.count("name").counts
    waiting = [c for c in counts if c.group in names[answered:60] and c.label == 0]
    assert {count.predicted for count in waiting} == {0}
    assert np.ptp([count.estimate for count in waiting]) == 0
    assert summary.count(where={"name": "r59"}).counts[0].predicted == 0


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"by": "tem"}, 'no column "tem" .*team'),
        ({"by": ["team", "sign", "word"]}, "one column or two"),
        ({"by": "id"}, "2,500 groups .* limit here is 2,000"),
        ({"where": {"team": "c"}}, 'No row has "c" .*"a", "b"'),
        ({"where": {"team": "a", "id": 1}}, "no row where team is a and id is 1"),
        ({"weight": "sign"}, 'row 2: the weight under "sign" is "-1"'),
        ({"weight": "word"}, 'row 2: the weight under "word" is "nan"'),
        ({"weight": "zero"}, "Every weight"),
        ({"weight": "comma"}, "thousands or decimals"),
        ({"per": "month"}, "needs a column of dates"),
    ],
)
def test_a_bad_request_is_refused_before_any_fit(asked, message):
    pairs = {"team": "ab", "sign": (1, -1), "word": ("1", "nan"), "zero": (0, 0)}
    columns = {name: [*pair] * 1250 for name, pair in (pairs | {"comma": ("1,250", "1")}).items()}
    summary = summary_of(made_up_sheet([[0.5, 0.5]] * 2500, 2), id=range(2500), **columns)
    summary._score = None
    with pytest.raises(HandfulError, match=message):
        summary.count(**asked)


def test_a_chart_claims_no_interval_that_it_lacks(tmp_path):
    sheet, frames = made_up_sheet([[0.5, 0.5]] * 400, 1.5), np.repeat([1, 0], 200)
    counts = summary_of(sheet, np.arange(400) < 50, frames=frames).count()
    write_picture(counts, tmp_path / "a.svg", "svg")
    drawn = (tmp_path / "a.svg").read_text("utf-8")
    assert "No audit speaks for 200 rows" in drawn
    assert "95%" not in drawn


def test_the_counts_of_a_model_that_is_nearly_always_right_stay_as_they_are():
    teams = np.random.default_rng(0).choice([*"abcd"], 2000)
    counts = summary_of(made_up_sheet([[0.6, 0.3, 0.1]] * 2000, 3.5), 100, team=teams).count("team")
    assert [c.estimate for c in counts.counts] == pytest.approx(
        [c.predicted for c in counts.counts], abs=0.01
    )
