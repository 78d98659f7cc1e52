import numpy as np

from handful.core.dataset import Dataset
from handful.learning.checkpoints import frozen_encoder
from handful.learning.options import FitOptions
from handful.learning.session import Session


def test_a_new_label_is_answered_without_reading_a_text(tickets, other_tickets, texts_read):
    texts, truth = [*tickets[0], *other_tickets[0]], np.array([*tickets[1], *other_tickets[1]])
    session, known = Session(frozen_encoder(FitOptions()), texts, FitOptions()), len(tickets[0])
    session.read_rows(session.order)
    given = [*tickets[1], *[None] * len(other_tickets[0])]
    session.calibrate(dataset := Dataset.of(texts, given))
    before, labels = session.solve(dataset).probabilities, sorted({*tickets[1]})
    right = np.array(labels)[before.argmax(axis=1)] == truth
    assert right[known:].mean() > 0.8

    texts_read.clear()
    row = known + int(right[known:].argmin())
    given[row] = str(truth[row])
    dataset, place = Dataset.of(texts, given), (row, labels.index(truth[row]))
    assert session.solve(dataset).probabilities[place] > before[place]
    assert (texts_read, session.needs_calibrating(dataset)) == ([], False)
