"""What moves a score, on made-up sheets where the truth is known."""

import numpy as np
import pytest
from made_up import made_up_sheet, summary_of

from handful import Classifier, HandfulError, HandfulWarning
from handful.actions.example import example_table
from handful.tables.scores import read_score

SHARES, MEANS = [0.4, 0.3, 0.2, 0.1], np.array([8.0, 7.0, 5.0, 7.5])


def scored_sheet(size=1500, strength=1.6, seed=0):
    sheet = made_up_sheet([SHARES] * size, strength, 1, seed)
    noise = np.random.default_rng(seed + 100).normal(size=size)
    return sheet, (sheet.truth @ MEANS + noise).round().clip(0, 10).astype(int)


def gaps(labels, scores, weights=None):
    weights = np.ones(len(scores)) if weights is None else weights
    sides = ((has_label, ~has_label) for has_label in labels.T)
    return [
        np.subtract(*(np.average(scores[s], weights=weights[s]) for s in pair)) for pair in sides
    ]


def drivers_of(findings):
    return sorted(findings.of_kind("driver"), key=lambda finding: finding.label)


def test_effects_allow_for_the_models_mistakes_and_their_intervals_hold():
    errors, raw_errors, holds = [], [], []
    for seed in range(8):
        sheet, scores = scored_sheet(seed=seed)
        drivers = drivers_of(summary_of(sheet, 150, score=scores).findings(quotes=False))
        truth = gaps(sheet.truth, scores)
        predicted = sheet.probabilities == sheet.probabilities.max(axis=1, keepdims=True)
        errors.append(np.abs(np.subtract([each.effect for each in drivers], truth)))
        raw_errors.append(np.abs(np.subtract(gaps(predicted, scores), truth)))
        holds += [
            d.effect_low <= true <= d.effect_high for d, true in zip(drivers, truth, strict=True)
        ]
    assert np.mean(errors) < 0.6 * np.mean(raw_errors)
    assert np.mean(holds) >= 0.92
    assert drivers[2].cost == pytest.approx(-drivers[2].share * drivers[2].effect, abs=1e-3)


def test_a_shuffled_score_seldom_has_a_driver():
    (sheet, scores), random = scored_sheet(600), np.random.default_rng(0)
    summary = summary_of(sheet, 100, **{f"x{at}": random.permutation(scores) for at in range(40)})
    pages = [summary.findings((), score=f"x{at}", quotes=False) for at in range(40)]
    assert np.mean([bool(page.of_kind("driver")) for page in pages]) <= 0.1
    assert "No label is clearly linked to the score" in pages[0].to_html()


def test_weights_apply_to_the_mean_the_nps_and_the_effects():
    sheet, scores = scored_sheet(800, 6)
    weights = 1 + 4 * (scores < 7) * sheet.truth[:, 1]
    findings = summary_of(sheet, 100, nps=scores, w=weights).findings(weight="w")
    promoters, detractors = (np.average(rows, weights=weights) for rows in (scores > 8, scores < 7))
    assert findings.score.mean == pytest.approx(np.average(scores, weights=weights), abs=1e-3)
    assert findings.score.nps == pytest.approx(100 * (promoters - detractors), abs=0.1)
    effects = [each.effect for each in drivers_of(findings)]
    assert effects == pytest.approx(gaps(sheet.truth, scores, weights), abs=0.06)


def test_reversing_the_scale_turns_costs_into_gains_and_keeps_the_effects():
    sheet, scores = scored_sheet(600, 4)
    summary = summary_of(sheet, 100, rating=scores)
    usual, turned = (drivers_of(summary.findings(scale=ends)) for ends in ("0-10", (10, 0)))
    assert [each.effect for each in usual] == [each.effect for each in turned]
    assert [each.cost for each in usual] == [-each.cost for each in turned]
    assert "worse" in usual[2].text
    assert "better" in turned[2].text


@pytest.mark.parametrize(
    ("name", "cells", "ends"),
    [
        ("score", "1 2 3 4 5 5 5 99 -1", (1, 5)),
        ("rating", "1 2 3 4 5 4 5 8 9", (1, 5)),
        ("rating", "1 2 3 4 5 6 7 9", (1, 7)),
        ("rating", "3 5 6 7 8 9 98", (1, 10)),
        ("recommend", "3 5 6 7 8 9 10", (0, 10)),
        ("score", "-2 -1 0 1 2 -9", (-2, 2)),
        ("score", "20 55 70 99 100 999", (20, 100)),
        ("stars", "2/5 4/5 3/5", (2, 5)),
    ],
)
def test_codes_for_no_answer_are_not_on_the_scale(name, cells, ends):
    score = read_score(name, cells.split())
    assert (score.low, score.high) == ends


@pytest.fixture(scope="module")
def reviews():
    """The example's texts, with a score on which 1 is best, and on which 7 means "don't know"."""
    rows = [row.cells for row in example_table().rows[:400]]
    scores = [7 if at % 8 == 0 else 5 - min(4, max(0, row[3] - 5)) for at, row in enumerate(rows)]
    return [row[1] for row in rows], scores


def test_the_texts_show_which_way_a_scale_runs_and_which_values_are_codes(review_model, reviews):
    texts, scores = reviews
    findings = Classifier.load(review_model).summary(texts, columns={"score": scores}).findings()
    assert (findings.score.worst, findings.score.best) == (5, 1)
    assert findings.score.set_aside == {"7": 50}
    assert findings.of_kind("driver")[0].tone == "negative"
    assert findings.of_kind("driver")[0].effect > 0
    assert "Set aside as not on that scale: “7”, in 50 rows" in findings.method["The score"]


@pytest.mark.parametrize(
    ("scale", "doubt"), [("1-5", "texts near it complain most"), ("20-0", "only from 1 to 7")]
)
def test_a_stated_scale_that_the_rows_contradict_is_doubted(review_model, reviews, scale, doubt):
    texts, scores = reviews
    summary = Classifier.load(review_model).summary(texts, columns={"score": scores})
    with pytest.warns(HandfulWarning, match=doubt):
        summary.findings(scale=scale)


def test_a_score_that_the_model_read_does_not_explain_itself(tiny_encoder):
    """The texts say nothing of the label, so only the score could tell the model."""
    random = np.random.default_rng(0)
    texts = [
        " ".join(random.choice(["old", "new", "the", "some", "zinc", "oar"], 6)) for _ in range(400)
    ]
    stars = random.choice([1, 5], 400).tolist()
    rows = [{"text": text, "stars": n} for text, n in zip(texts, stars, strict=True)]
    model = Classifier(encoder=tiny_encoder, context_column="stars")
    model.fit(rows[:60], ["happy" if n == 5 else "sad" for n in stars[:60]])
    assert np.mean((model.predict(rows[60:]) == "happy") == (np.array(stars[60:]) == 5)) > 0.9
    findings = model.summary(rows[60:], columns={"stars": stars[60:]}).findings()
    assert findings.score.column == "stars"
    assert not findings.of_kind("driver")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"score": "team"}, '"team" holds no scores'),
        ({"score": "same"}, 'Every score under "same" is 3'),
        ({"score": "few"}, "Only 2 of these rows have a score"),
        ({"score": "stars"}, 'no column "stars"'),
        ({"score": "same", "scale": "best"}, "Give the worst score and then the best"),
        ({"scale": "1-5"}, "needs a score"),
        ({"cluster": "same"}, 'all have the same "same"'),
    ],
)
def test_a_score_that_cannot_be_explained_is_refused_before_any_fit(asked, message):
    columns = {"team": [*"ab"] * 50, "same": [3] * 100, "few": [1, 2, *[None] * 98]}
    summary = summary_of(made_up_sheet([SHARES] * 100, 2), **columns)
    summary._score = None
    with pytest.raises(HandfulError, match=message):
        summary.findings(**asked)


def test_a_score_is_compared_in_ordered_bands():
    sheet, scores = scored_sheet(900, 4)
    findings = summary_of(sheet, 100, nps=scores).findings("nps")
    assert [*findings.breakdowns["nps"].groups] == [f"{scores.min()} to 6", "7 to 8", "9 to 10"]
    (low,) = (each for each in findings.of_kind("difference") if each.label == 2)
    assert (low.group, low.other_group) == (f"{scores.min()} to 6", "7 to 10")


def test_a_score_is_banded_though_its_top_is_no_plain_number():
    scores = ["100%" if at % 101 == 100 else str(at % 101) for at in range(404)]
    summary = summary_of(made_up_sheet([SHARES] * 404, 3), score=scores)
    bands = summary.findings("score", score="score").breakdowns["score"].groups
    assert [*bands] == ["0 to 25", "26 to 50", "51 to 75", "76 to 100"]
