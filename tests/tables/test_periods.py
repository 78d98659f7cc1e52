from datetime import datetime

import pytest

from handful import HandfulError, HandfulWarning
from handful.tables.periods import group_cells


def groups_of(cells, *options, **more):
    column = group_cells("day", cells, *options, **more)
    return [column.groups[code] for code in column.codes]


@pytest.mark.parametrize(
    "cells",
    [
        [datetime(2026, 3, 4, 10), datetime(2026, 11, 25)],
        ["2026-03-04T10:00:00Z", "2026/11/25"],
        ["3/4/2026 10:00", "11/25/26"],
        ["04/03/2026", "25/11/2026"],
        ["4.3.2026", "2.11.2026"],
        ["March 4, 2026", "Wed, 25 Nov 2026 10:00:00 +0100"],
        ["15.03.26", "25.11.26"],
        ["3. März 2026", "Mittwoch, 25. November 2026 um 10:00"],
        ["1er mars 2026", "25 nov. 2026 10h30"],
        ["mar, 3 de marzo de 2026", "25 de noviembre de 2026"],
        ["3 марта 2026 г.", "25 ноября 2026 г."],
        ["2026年3月4日", "2026年11月25日 10:00"],
        [
            "Wed Mar 04 2026 15:04:00 GMT+0000 (Coordinated Universal Time)",
            "Nov 25th, 2026 3:04 PM",
        ],
        ["Wed Mar 04 15:04:00 +0000 2026", "25/Nov/26 3:04 PM"],
        [1772636640, "1795620000000"],
        [20260304, "20261125"],
        ["26-03-04", "26-11-25"],
        ["15:04 15/03/2026", "9:30 25/11/2026"],
        ["Mar-26", "Nov-26"],
        ["Mar 2026", "November 2026"],
        ["2026-03", "11/2026"],
        ["3 Maerz 2026", "25 November 2026"],
        ["4 ΜΑΡΤΙΟΥ 2026", "25 ΝΟΕΜΒΡΙΟΥ 2026"],
        ["4 de març de 2026", "25 de novembre de 2026"],
    ],
)
def test_dates_as_people_save_them_give_the_same_months(cells):
    assert groups_of([*cells, None]) == ["2026-03", "2026-11", "(blank)"]


@pytest.mark.parametrize(
    ("cells", "months"),
    [
        (["5 Μαΐου 2026", "5 Μαΐ 2026", "Μάιος 2026", "9 Ιουνίου 2026"], [5, 5, 5, 6]),
        (["5. Jänner 2026", "6. Jän. 2026", "7. Feber 2026", "1. März 2026"], [1, 1, 2, 3]),
        (["5 ene 2026", "5 sep 2026", "5 sept 2026", "5 de setiembre de 2026"], [1, 9, 9, 9]),
        (["5 aout 2026", "5 juill. 2026", "5 FEVRIER 2026"], [8, 7, 2]),
        (["5 MAYIS 2026", "5 Aralık 2026"], [5, 12]),
    ],
)
def test_months_are_read_as_each_country_spells_them(cells, months):
    assert groups_of(cells, "month") == [f"2026-{month:02}" for month in months]


def test_quarters_are_periods():
    assert group_cells("wave", ["2026-Q1", "2025 Q4"]).in_time
    assert groups_of(["2026Q1", "2025-Q4"], "year") == ["2026", "2025"]
    with pytest.raises(HandfulError, match="does not say its month"):
        groups_of(["2026-Q1"], "month")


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


def test_no_missing_part_of_a_date_is_filled_in():
    assert groups_of(["12/31/99", "1/15/00"], "year") == ["1999", "2000"]
    assert groups_of(["Jan 2026", "Feb 2026"]) == ["2026-01", "2026-02"]
    assert groups_of(["2026-01", "2026-04"], "quarter") == ["2026-Q1", "2026-Q2"]
    with pytest.raises(HandfulError, match="does not say its week"):
        groups_of(["Jan 2026"], "week")
    with pytest.raises(HandfulError, match="not a date with a year"):
        groups_of(["24-Nov"], "month")


@pytest.mark.parametrize(
    "cells",
    [["March 2026 survey", "June 2026 survey"], ["Nov 24", "3 Dec"], ["2026.1", "2026.2"],
     ["2026-Q1", "2026-Q2"], ["2025", "2026"], ["May", "June"], ["18-24", "25-34"],
     ["1400001111", "1400002222"] * 2],
)  # fmt: skip
def test_a_column_that_is_not_dates_is_grouped_as_it_is(cells):
    assert groups_of(cells) == cells


def test_other_values_are_groups_whatever_their_case():
    assert groups_of(["Chat", " chat", "email", 3]) == ["Chat", "Chat", "email", "3"]
    assert groups_of(["1.2.10", "2.0.11"]) == ["1.2.10", "2.0.11"]
    with pytest.raises(HandfulError, match="not a date"):
        groups_of(["chat"], "week")
    with pytest.warns(HandfulWarning, match="gave no date"):
        assert groups_of(["2026-01-05", "unknown"], "year") == ["2026", "(blank)"]
