from dataclasses import replace

from handful.tables import answers
from handful.tables.audit_columns import audit_in
from handful.tables.sheet import Sheet
from handful.tables.table import Table

ANSWERS = {"prediction": ["a"], "confidence": [0.5], "source": ["model"]}


def with_answers(before, columns):
    """Return the table `before` after a run has added these prediction columns to it."""
    cells = [values[0] for values in columns.values()]
    ours = answers.answer_columns(Sheet(before, ()), list(columns), ["a", "b"], "label", False)
    after = answers.with_answers(before, [ours], [(before.rows[0], cells)])
    return Table.of("t", after.columns, [row.cells for row in after.rows])


def table(**cells):
    """Return a table of one row, with a column for each argument."""
    return Table.of("t", list(cells), [list(cells.values())])


def test_a_users_own_columns_are_kept_through_two_runs():
    once = with_answers(table(text="x", source="web", prediction="mine"), ANSWERS)
    twice = with_answers(once, {**ANSWERS, "prediction": ["b"]})
    assert dict(zip(twice.columns, twice.rows[0].cells, strict=True)) == {
        "text": "x",
        "source": "web",
        "prediction": "mine",
        "handful_prediction": "b",
        "confidence": 0.5,
        "handful_source": "model",
    }


def test_all_three_names_with_other_contents_are_the_users():
    result = with_answers(table(prediction="up", confidence="high", source="analyst"), ANSWERS)
    assert result.rows[0].cells == ["up", "high", "analyst", "a", 0.5, "model"]


def test_a_column_that_only_looks_like_a_runner_up_is_kept():
    ours = {name: values[0] for name, values in ANSWERS.items()}
    result = with_answers(table(**ours, prediction_2="x", confidence_2024="mine"), ANSWERS)
    assert result.rows[0].cells[3:] == ["x", "mine"]


def test_our_own_apostrophes_do_not_become_part_of_a_cell():
    before = table(phone="'+44 20", prediction="a", confidence="0.5", source="model")
    before = replace(before, separator=",")
    assert with_answers(before, ANSWERS).rows[0].cells[0] == "+44 20"


def test_an_audit_is_read_when_every_row_had_a_label_and_its_frame_was_deleted():
    rows = [["sample" if at in (0, 5) else "", "labelled"] for at in range(6)]
    audit = audit_in(Table.of("t", ["audit", "before_audit"], rows))
    assert (audit.sample, audit.strata) == ((0, 5), (1,) * 6)


def test_runners_up_from_an_earlier_run_do_not_go_stale():
    more = {**ANSWERS, "prediction_2": ["b"], "confidence_2": [0.1]}
    result = with_answers(with_answers(table(text="x"), more), ANSWERS)
    assert result.columns == ["text", *ANSWERS]
