import re

import numpy as np
import pytest
from tiny import tiny_rows, write_jsonl

from handful import Classifier, HandfulError

pytestmark = pytest.mark.filterwarnings("ignore:.*too few to teach")


def test_it_reports_its_agreement_and_warns_of_few_texts(
    ticket_model, other_tickets, handful, tmp_path
):
    texts, labels = other_tickets
    write_jsonl(tmp_path / "texts.jsonl", texts[:120])
    messages = handful("compress", ticket_model, "texts.jsonl", "-o", "small").err
    assert "120 distinct texts besides the examples are too few" in messages
    assert 50 < float(re.search(r"on ([\d.]+)% of 24 held-out", messages)[1]) <= 100
    assert Classifier.load("small").score(texts[120:], labels[120:]) > 0.7
    assert "cannot learn" in handful("update", "small", "--remove", labels[0]).err
    assert "compressed already" in handful("compress", "small", "texts.jsonl", "-o", "tiny").err


def test_agreement_is_measured_on_texts_that_the_student_did_not_see(tickets, ticket_model):
    random = np.random.default_rng(0)
    words = sorted({word for text in tickets[0] for word in text.split()})
    noise = [" ".join(random.choice(words, 8)) for _ in range(150)]
    teacher = Classifier.load(ticket_model)
    student = teacher.compress(noise)
    assert student.agreement_ < student.score(noise, teacher.predict(noise)) - 0.1


def test_a_cascade_gives_the_doubtful_texts_the_teachers_answer(
    ticket_model, other_tickets, tmp_path
):
    teacher = Classifier.load(ticket_model)
    taught, asked = other_tickets[0][:120], other_tickets[0][120:]
    teacher.compress(taught, cascade=True).save(tmp_path / "cascade")
    models = Classifier.load(tmp_path / "cascade"), teacher, teacher.compress(taught)
    both, slow, fast = (model.predict_proba(asked) for model in models)
    passed = np.isclose(both, slow, atol=1e-5).all(axis=1)
    np.testing.assert_allclose(both[~passed], fast[~passed], atol=1e-5)
    leads = np.diff(np.sort(fast)[:, -2:])[:, 0]
    refused, by_teacher, by_student = (
        np.array([p.source == "abstained" for p in model.predict_details(asked, abstain=True)])
        for model in models
    )
    assert leads[passed & ~by_student].max() < leads[~passed].min()
    assert (by_student & ~by_teacher).any()
    assert passed[by_student].all()
    assert not (refused & ~by_teacher).any()


def test_several_labels_a_row_can_be_compressed_but_not_on_too_few_texts(tiny_encoder):
    teacher = Classifier(encoder=tiny_encoder, multi_label=True).fit(*tiny_rows(6))
    assert teacher.compress(tiny_rows(40, seed=2)[0]).score(*tiny_rows(10, seed=1)) > 0.8
    with pytest.raises(HandfulError, match="cannot be taught on 1 distinct text"):
        teacher.compress(["zinc"] * 50)
