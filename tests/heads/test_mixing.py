import pytest

from handful import Classifier
from handful.learning.load import load_model
from handful.learning.options import FitOptions

TOPICS = [
    "the opera house", "the railway", "the tennis final", "the vaccine trial", "the bakery",
    "the moon landing", "the chess club", "the harbour", "the election", "the museum",
]  # fmt: skip
OPENINGS = {"a": "Where", "b": "When", "c": "Why"}


def questions(label):
    return [
        f"{OPENINGS[label]} did they mention {topic} and {TOPICS[(3 * at + 1) % 10]}?"
        for at, topic in enumerate(TOPICS)
    ]


@pytest.fixture(params=["default", "fast"])
def fit_both(request, tmp_path):
    """Fit one model that may choose a heavy opening and one that may not, with their mixes."""

    def fit(*data):
        usual = FitOptions(encoder=request.param).settings().usual_opening
        models, mixes = [], []
        for name, settings in {"free": {}, "fixed": {"opening_weight": usual}}.items():
            models.append(Classifier(encoder=request.param, settings=settings).fit(*data))
            models[-1].save(tmp_path / name)
            mixes.append(load_model(tmp_path / name).head.mix)
        return models, mixes

    return fit


def test_topics_keep_the_usual_opening(fit_both, tickets):
    _, (chosen, usual) = fit_both(*tickets)
    assert chosen == usual


def test_kinds_of_question_get_a_heavy_opening_and_gain_by_it(fit_both):
    # Each kind is taught on topics of its own, which mislead a model that passes over the opening.
    rows = {label: questions(label)[3 * at : 3 * at + 4] for at, label in enumerate(OPENINGS)}
    (free, fixed), (chosen, usual) = fit_both(rows)
    assert chosen[2] > 2.5 * usual[2]
    test = [text for label in OPENINGS for text in questions(label)], sorted([*OPENINGS] * 10)
    assert free.score(*test) > fixed.score(*test)
