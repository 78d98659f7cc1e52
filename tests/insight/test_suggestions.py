from pathlib import Path

import pytest
from tiny import read_csv, write_csv

from handful import Classifier, HandfulError, HandfulWarning

TICKETS = Path(__file__).parents[2] / "examples" / "tickets.csv"
COLUMNS = ["--text-column", "subject", "--text-column", "body"]


def test_the_first_rows_cover_the_labels(other_tickets):
    texts, labels = other_tickets
    assert len({labels[at] for at in Classifier().suggest(texts, 12)}) >= 9


def test_a_model_asks_about_what_it_has_not_been_shown(tickets, other_tickets):
    texts, labels = other_tickets
    known = [row for row in zip(*tickets, strict=True) if row[1] != "login_problem"]
    model = Classifier().fit(*zip(*known, strict=True))
    chosen = model.suggest([*texts, *(text for text, _ in known)], 6)
    assert max(chosen) < len(texts)
    assert "login_problem" in [labels[at] for at in chosen]


def test_blanks_and_repeats_are_passed_over(tiny_encoder):
    model = Classifier(encoder=tiny_encoder)
    with pytest.warns(HandfulWarning, match="only 2 texts"):
        assert sorted(model.suggest(["", "zinc", "Zinc ", None, "pear"], 5)) == [1, 4]
    with pytest.raises(HandfulError, match="blank"):
        model.suggest([""])


def test_the_sheet_can_be_filled_in_and_passed_to_update(handful, tmp_path):
    handful("fit", TICKETS, *COLUMNS, "-o", "model")
    assert handful("suggest", TICKETS, "--model", "model", "-n", 5, "-o", "next.csv").status == 0
    rows = read_csv(tmp_path / "next.csv")
    assert len(rows) == 5
    unstamped = [{name: row[name] for name in row if name != "handful_row"} for row in rows]
    assert all(row in read_csv(TICKETS) and not row["label"] for row in unstamped)
    rows[0]["label"] = "Late_Delivery"
    write_csv(tmp_path / "next.csv", [rows[0], *(row.values() for row in rows)])
    again = ["suggest", TICKETS, "--model", "model", "-o", "next.csv"]
    assert "would be lost" in handful(*again).err
    messages = handful("update", "model", "--add", "next.csv").err
    assert "10 labels, from 31 examples and 169 unlabelled" in messages
    assert "would damage" in handful("suggest", "next.csv", "-o", "next.csv").err
    assert handful(*again).status == 0
