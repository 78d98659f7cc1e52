import numpy as np

from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.options import FitOptions
from handful.workflow.session import Session


def test_a_new_label_is_answered_without_reading_a_text(tickets, other_tickets, texts_read):
    session = Session(frozen_encoder(FitOptions()), [*tickets[0], *other_tickets[0]])
    session.answers[: len(tickets[1])] = tickets[1]
    labels, before = session.solve()
    answers = np.array(labels)[before.argmax(axis=1)][len(tickets[1]) :]
    assert np.mean(answers == other_tickets[1]) > 0.8

    texts_read.clear()
    row = len(tickets[1]) + int(np.argmax(answers != other_tickets[1]))
    session.answers[row] = truth = other_tickets[1][row - len(tickets[1])]
    after = session.solve()[1]
    assert after[row, labels.index(truth)] > before[row, labels.index(truth)]
    assert (texts_read, session.needs_calibrating) == ([], False)
