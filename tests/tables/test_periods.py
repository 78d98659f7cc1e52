from datetime import datetime

import pytest

from handful import HandfulError, HandfulWarning
from handful.tables.periods import groups_of


@pytest.mark.parametrize(
    "cells",
    [
        [datetime(2026, 3, 4, 10), datetime(2026, 11, 25)],
        ["2026-03-04T10:00:00Z", "2026/11/25"],
        ["3/4/2026 10:00", "11/25/26"],
        ["04/03/2026", "25/11/2026"],
        ["4.3.2026", "2.11.2026"],
        ["March 4, 2026", "Wed, 25 Nov 2026 10:00:00 +0100"],
    ],
)
def test_dates_as_people_save_them_give_the_same_months(cells):
    assert groups_of([*cells, None]) == ["2026-03", "2026-11", "(blank)"]


def test_a_short_span_is_counted_by_week_across_the_new_year():
    assert groups_of(["2026-12-31", "2027-01-03", "2027-01-04"]) == [
        "2026-W53",
        "2026-W53",
        "2027-W01",
    ]


def test_dates_that_could_be_read_two_ways_name_the_option():
    with pytest.raises(HandfulError, match="day_first=True"):
        groups_of(["03/04/2026", "05/06/2026"])
    assert groups_of(["03/04/2026"], "quarter", day_first=True) == ["2026-Q2"]
    assert groups_of([46095.5], "day") == ["2026-03-14"]


def test_other_values_are_groups_whatever_their_case():
    assert groups_of(["Chat", " chat", "email", 3]) == ["Chat", "Chat", "email", "3"]
    assert groups_of(["1.2.10", "2.0.11"]) == ["1.2.10", "2.0.11"]
    with pytest.raises(HandfulError, match="not a date"):
        groups_of(["chat"], "week")
    with pytest.warns(HandfulWarning, match="gave no date"):
        assert groups_of(["2026-01-05", "unknown"], "year") == ["2026", "(blank)"]
