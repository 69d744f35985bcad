"""What the text in a cell means."""

import tempfile
from collections import Counter
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psi_tasks.core.errors import ConfigError
from psi_tasks.sources.files.text import SAMPLE_ROWS
from tests.sources.files.loans import MONTHS, column, loans, opened, read, truth, written

PAST_THE_SAMPLE = SAMPLE_ROWS + 200


def cells(*texts, delimiter=","):
    return f"x{delimiter}y\n" + "".join(f'"{text}"{delimiter}1\n' for text in texts)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["NA", "EU", "null", "n/a", ""], ["NA", "EU", "null", "n/a", None]),
        (["1", "NA", "null", "n/a", "NaN", " "], [1, None, None, None, None, None]),
        (["010", "10", "10.0"], ["010", "10", "10"]),
        (["yes", "no", "1e5"], ["yes", "no", "1e5"]),
        (["36 months", "60 months"], ["36 months", "60 months"]),
        (["13.75%", "7%"], [0.1375, 0.07]),
        (["1.234", "2"], [1.234, 2]),
        (["1,234", "2.5", "1 000", "3.5-"], [1234, 2.5, 1000, -3.5]),
        (["1.234", "2,5", "1.000.000"], [1234, 2.5, 1e6]),
        (["1e-3", "-inf", "+.5"], [0.001, float("-inf"), 0.5]),
        ([""] * PAST_THE_SAMPLE + ["1.5"], [None] * PAST_THE_SAMPLE + [1.5]),
        ([""] * PAST_THE_SAMPLE + ["a"], [None] * PAST_THE_SAMPLE + ["a"]),
        (["1,234"] * PAST_THE_SAMPLE + ["0,5"], [1.234] * PAST_THE_SAMPLE + [0.5]),
    ],
)
def test_a_column_is_read_as_its_writer_meant(save, texts, expected):
    assert column(save(cells(*texts))) == Counter(expected)


@pytest.mark.parametrize(
    ("text", "delimiter", "point", "comma"),
    [("1.234", ";", 1.234, 1234), ("1,234", ",", 1234, 1.234)],
)
def test_a_doubtful_mark_is_asked_for_only_if_its_column_is_used(
    save, text, delimiter, point, comma
):
    path = save(cells(text, "7", delimiter=delimiter))
    with pytest.raises(ConfigError, match=f"'x' holds '{text}'.*--decimal"):
        column(path)
    assert column(path, "y") == {1: 2}
    assert column(path, decimal=".") == {point: 1, 7: 1}
    assert column(path, decimal=",") == {comma: 1, 7: 1}


def test_the_other_columns_settle_a_doubtful_mark(save):
    assert column(save("x;y\n1.234;0,5\n")) == {1234: 1}


def test_a_list_in_another_column_does_not_make_decimals_thousands(save):
    with pytest.raises(ConfigError, match="--decimal"):
        column(save('x,y\n1.234,"1,2"\n'))


@settings(max_examples=20)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=30), st.sampled_from(".,")
)
def test_every_float_is_read_to_its_last_digit(numbers, mark):
    numbers = [0.5, *numbers]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        path.write_text(cells(*(repr(x).replace(".", mark) for x in numbers), delimiter=";"))
        assert column(path) == Counter(numbers)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%dT23:59:59.999999", "%Y-%m-%d 00:00:00+00:00", "%Y/%m/%d 9:05", "%Y.%m.%d"),
        *("%Y年%m月%d日", "%d/%m/%Y", "%m/%d/%Y 11:05 PM", "%d.%m.%Y %H:%M:%S", "%d-%b-%Y"),
        *("%d%b%Y:00:00:00", "%B %d, %Y", "%Y%m%d", "%Y%m", "%Y%m.0", "%Y-%m", "%b-%Y", "%m/%Y"),
    ],
)
def test_a_date_that_leaves_no_doubt_needs_no_option(save, form):
    assert read(save(written(day=lambda day: day.strftime(form)))) == truth()


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%b-%y", "excel"])
def test_a_doubtful_date_is_asked_for_and_then_read(save, form):
    def day(d):
        return (d - date(1899, 12, 30)).days + 0.75 if form == "excel" else d.strftime(form)

    rows = [row for row in loans() if row[0].day <= 12]
    path = save(written(rows, day=day))
    with pytest.raises(ConfigError, match=r"'day' holds.*source.date_format.*--date-format"):
        read(path)
    assert read(path, date_format=form) == truth(rows)


def test_a_day_far_down_the_file_settles_the_order(save):
    path = save(cells(*["04/05/2018"] * PAST_THE_SAMPLE, "13/06/2018"))
    with opened(path, "x") as table:
        assert table.row_counts(MONTHS) == [0, PAST_THE_SAMPLE, 1]


@pytest.mark.parametrize(
    ("usual", "stray"),
    [
        *(("2018-05-01", s) for s in ("soon", "2018-02-30", "05/06/2018", "18/5/1", "infinity")),
        ("13/05/2018", "05/13/2018"),
        ("201805", "201813"),
        ("20180501", "201805"),
        ("2018-05", "2018-13"),
    ],
)
def test_a_time_that_cannot_be_read_is_an_error_and_not_a_dropped_row(save, usual, stray):
    path = save(cells(*[usual] * PAST_THE_SAMPLE, stray))
    with pytest.raises(ConfigError, match=f"holds '{stray}'"), opened(path, "x") as table:
        table.row_counts(MONTHS)


def test_times_with_and_without_offsets_fall_in_the_monitors_months(save):
    times = ["2018-04-30T16:00:00Z", "2018-04-30 15:59:59 +0000", "2018-04-30 23:59", "2018/5/1"]
    with opened(save(cells(*times)), "x", zone="Asia/Shanghai") as table:
        assert table.row_counts(MONTHS) == [2, 2, 0]


def test_months_cannot_be_cut_into_days(save):
    with opened(save(cells("2018/5")), "x") as table, pytest.raises(ConfigError, match="months"):
        table.row_counts([date(2018, 5, 1), date(2018, 5, 2)])


def test_the_date_format_applies_to_text_in_parquet_too(tmp_path):
    pd.DataFrame({"x": ["04/05/2018", None]}).to_parquet(tmp_path / "a.parquet")
    with opened(tmp_path, "x", date_format="%d/%m/%Y") as table:
        assert table.row_counts(MONTHS) == [0, 1, 0]


@pytest.mark.parametrize(
    ("where", "keep"),
    [
        ("amount > 100", lambda row: (row[2] or 0) > 100),
        ("amount IS NULL", lambda row: row[2] is None),
        ("region = 'NA' AND branch = '010'", lambda row: row[3:5] == ["NA", "010"]),
        ("flag AND src.SCORE % 2 = 0", lambda row: row[5] and row[1] % 2 == 0),
        ("day >= '2018-05-09'", lambda row: row[0] >= date(2018, 5, 9)),
    ],
)
def test_where_sees_numbers_flags_and_dates(save, where, keep):
    text = written(
        delimiter=";", day="{:%d.%m.%Y}".format, amount=lambda a: str(a).replace(".", ",")
    )
    assert read(save(text), where=where) == truth(filter(keep, loans()))


def test_where_takes_nan_for_missing_and_stops_at_other_text(save):
    assert column(save(cells("5", "NaN", "NA")), where="x > 1") == {5: 1}
    with pytest.raises(ConfigError, match="'x' holds 'lots'"):
        column(save(cells("5", "6", "lots")), where="x > 1")
