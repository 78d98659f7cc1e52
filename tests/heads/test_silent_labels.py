import pytest
from tiny import tiny_rows

from handful import Classifier

TEXTS, LABELS = (part[:8] for part in tiny_rows(4))  # of fruit and metal
BOAT = "sail mast keel oar hull"


def answers(model):
    return [each.label for each in model.predict_details([f"the {BOAT}", "n/a"])]


@pytest.mark.parametrize("sign", ["X", "+", "--"])
def test_a_label_that_is_named_by_a_sign_is_a_topic(sign, tiny_encoder):
    model = Classifier(encoder=tiny_encoder).fit(TEXTS, LABELS, descriptions={sign: BOAT})
    assert answers(model) == [sign, None]


@pytest.mark.parametrize(("label", "names"), [("No answer", None), ("Q9", {"Q9": "No answer"})])
def test_a_label_for_non_answers_gets_those_and_no_other_text(label, names, tiny_encoder):
    model = Classifier(encoder=tiny_encoder, label_names=names)
    model.fit(TEXTS, LABELS, descriptions={label: BOAT})
    about_boats, filler = answers(model)
    assert (about_boats in LABELS, filler) == (True, label)


def test_the_report_finds_no_fault_with_a_label_for_non_answers(tiny_encoder, tmp_path):
    model = Classifier(encoder=tiny_encoder).fit([*TEXTS, "n/a"], [*LABELS, "No answer"])
    model.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (TEXTS[0] in page, "No answer" in page) == (True, False)
