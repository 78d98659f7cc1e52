import json

import numpy as np
import pytest
from tiny import read_csv, write_csv

from handful import Classifier, HandfulError
from handful.core.answers import AnswerKind
from handful.core.decisions import SeveralLabels
from handful.insight.evaluation import measure_multi_label
from handful.neural.training_set import TrainingSet

TAGS = """piano bread tennis snow taxes dogs trains coffee chess roses doctors volcanoes passports
laptops weddings fishing poetry shoes elections bees planets carpets cheese prisons yoga bridges
dentists whales guitars libraries""".split()  # noqa: SIM905
FORMS = ["I want to know more about {}", "A long article on {}", "Any tips for {}?", "{} again"]
EXAMPLES = [(form.format(tag), [number]) for number, tag in enumerate(TAGS) for form in FORMS]
EXAMPLES += [("See you tomorrow", []), ("Never mind", [])]


@pytest.mark.parametrize("method", ["instant", "cat2vec"])
def test_clear_cases_get_their_tags_at_the_default_threshold(method, tmp_path):
    texts, tags = zip(*EXAMPLES, strict=True)
    settings = {"epochs": 1, "min_steps": 1} if method == "cat2vec" else {}
    model = Classifier(method, multi_label=True, settings=settings)
    model.fit(texts, [[*numbers, 99] for numbers in tags]).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model")
    asked = [f"Tell me about {tag}" for tag in TAGS]
    assert model.score(asked, [[number, 99] for number in range(30)]) > 0.8
    assert model.predict(["It is what it is", ""]) == [[99], []]
    assert model.predict_proba(asked[:2]).shape == (2, 31)


def test_the_demos_texts_get_two_labels_when_they_ask_two_things(tickets, other_tickets):
    model = Classifier(multi_label=True).fit(*tickets)
    (answer,) = model.predict_details(
        ["I was charged twice. Also I cannot log in, password fails."], 2
    )
    assert set(answer.label) == {"duplicate_charge", "login_problem"}
    assert answer.confidence > answer.alternatives[0][1]
    assert model.score(*other_tickets) > 0.5


def test_one_example_a_label_is_enough():
    model = Classifier(multi_label=True).fit(
        ["Bake a cake", "Fix my bike"], [["food"], ["cycling"]]
    )
    assert model.predict(["A recipe for pie", "Tax law reform"]) == [["food"], []]


def test_a_texts_other_labels_are_never_its_negatives():
    training_set = TrainingSet(["a", "a", "b"], np.array([0, 1, 2]), 3, kind=AnswerKind.SEVERAL)
    assert training_set.true_labels(np.array([0, 2])).tolist() == [[1, 1, 0], [0, 0, 1]]


def test_other_methods_refuse_several_labels():
    with pytest.raises(HandfulError, match="Only instant, cat2vec"):
        Classifier("xent", multi_label=True).fit(["a", "b"], [[0], [1]])


def test_figures_match_a_worked_case():
    probabilities = np.array([[0.9, 0.8], [0.9, 0.1], [0.1, 0.1]])
    figures = measure_multi_label(
        probabilities, SeveralLabels(0.5), ["a", "b"], [["a", "b"], ["b"], []]
    )
    assert (figures.accuracy, figures.hamming_loss) == pytest.approx((2 / 3, 1 / 3))
    assert (figures.macro_f1, figures.micro_f1) == pytest.approx((2 / 3, 2 / 3))


def test_every_command_works(handful, tmp_path):
    rows = [[text, "; ".join(TAGS[n] for n in numbers) or "[]"] for text, numbers in EXAMPLES[-22:]]
    rows += [["Whales and guitars", "whales; guitars"], ["Tell me about dentists", ""]]
    sheet = write_csv(tmp_path / "a.csv", [["text", "tags"], *rows])
    handful("classify", sheet, "--multi-label", "-o", "out.csv")
    last_rows = [(row["prediction"], row["source"]) for row in read_csv(tmp_path / "out.csv")[-3:]]
    assert last_rows == [("", "given"), ("whales; guitars", "given"), ("dentists", "model")]
    handful("fit", sheet, "--multi-label", "-o", "model")
    ended = handful("predict", "model", "--text", "About whales", "--format", "jsonl")
    assert json.loads(ended.out)["prediction"] == ["whales"]
    assert json.loads(handful("evaluate", "model", sheet, "--json").out)["micro_f1"] > 0.9
    assert "add --multi-label" in handful("classify", sheet).err


def test_confidence_is_the_chance_that_the_whole_answer_is_right(tickets, other_tickets):
    texts = [*other_tickets[0], "The moon is far", "Boil the eggs", "He scored twice"]
    classifier = Classifier(multi_label=True).fit(tickets[0], [[y] for y in tickets[1]])
    predictions = classifier.predict_details(texts)
    right = [p.label == [y] for p, y in zip(predictions, other_tickets[1], strict=False)]
    assert abs(np.mean([p.confidence for p in predictions]) - np.mean(right)) < 0.15
    empty = [p.confidence for p in predictions if not p.label]
    assert max(empty) < np.median([p.confidence for p in predictions if p.label])


def pairs_of(texts, labels, seed):
    """Return texts that each ask two things, with their labels."""
    others = np.random.default_rng(seed).permutation(len(texts))
    joined = [f"{texts[at]} {texts[other]}" for at, other in enumerate(others)]
    return joined, [[labels[at], labels[other]] for at, other in enumerate(others)]


def test_texts_like_the_examples_raise_no_alarm_of_drift(other_tickets, recwarn):
    texts, tags = pairs_of(*other_tickets, seed=0)
    Classifier(multi_label=True).fit(texts[:50], tags[:50]).predict(texts[50:])
    assert not [warning for warning in recwarn if "drifted" in str(warning.message)]


def test_without_examples_longer_texts_get_more_labels(other_tickets):
    def labels_a_row(texts):
        model = Classifier(multi_label=True).fit(texts, labels=sorted({*other_tickets[1]}))
        return np.mean([len(labels) for labels in model.predict(texts)])

    short, long = labels_a_row(other_tickets[0]), labels_a_row(pairs_of(*other_tickets, seed=0)[0])
    assert 1 < short < 2 < long < 3.2
