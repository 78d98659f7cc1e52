import numpy as np

from handful.core.gathering import gather
from handful.heads.settings import HeadSettings
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.options import FitOptions
from handful.workflow.session import Session


def test_a_new_label_is_answered_without_reading_a_text(tickets, other_tickets, texts_read):
    texts, truth = [*tickets[0], *other_tickets[0]], np.array([*tickets[1], *other_tickets[1]])
    session, known = Session(frozen_encoder(FitOptions()), texts, HeadSettings()), len(tickets[0])
    session.read_rows(session.order)
    session.calibrate(examples := gather(*tickets).examples)
    before = session.solve(examples).probabilities
    right = np.array(examples.labels)[before.argmax(axis=1)] == truth
    assert right[known:].mean() > 0.8

    texts_read.clear()
    row = known + int(right[known:].argmin())
    examples = gather([*tickets[0], texts[row]], [*tickets[1], str(truth[row])]).examples
    place = row, examples.labels.index(truth[row])
    assert session.solve(examples).probabilities[place] > before[place]
    assert (texts_read, session.needs_calibrating(examples)) == ([], False)
