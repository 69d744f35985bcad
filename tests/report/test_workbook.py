import math
from collections import defaultdict

import openpyxl
import pytest

from psi_tasks.pipeline.report import write_report
from psi_tasks.report import worksheet
from tests.report.conftest import NAMES, NOTE, SMOOTHINGS, page_of


def written(story, path, *periods):
    write_report(story.job(), path, *periods)
    return openpyxl.load_workbook(path)


@pytest.fixture(scope="module")
def book(story):
    return written(story, story.root / "evidence.xlsx")


def table(book, name):
    header, *rows = book[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def recomputed(result, bins):
    """By the recipe on the About sheet, with none of the product's code."""
    n, m, k, s = result["baseline_rows"], result["rows"], len(bins), result["strength"]
    total = 0
    for x, y in bins:
        p = (x + y) / (n + m)
        e, a = {
            "epsilon": (x / n or result["epsilon"], y / m or result["epsilon"]),
            "laplace": ((x + 1) / (n + k), (y + 1) / (m + k)),
            "bayesian": ((x + s * p) / (n + s), (y + s * p) / (m + s)),
        }[result["smoothing"]]
        total += 0 if a == e else (a - e) * math.log(a / e)
    return total


@pytest.mark.parametrize(
    ("results", "counts", "periods"),
    [("Results", "Bins", 4), ("Replaced results", "Replaced bins", 1)],
)
def test_every_psi_is_recomputed_from_the_workbook_alone(book, results, counts, periods):
    bins = defaultdict(list)
    for b in table(book, counts):
        bins[b["period"], b["segment"], b["feature"]].append(
            (b["expected_count"], b["actual_count"])
        )
    rows = table(book, results)
    assert len(rows) == periods * (5 * 8 + 1)
    assert {row["smoothing"] for row in rows} == set(SMOOTHINGS)
    for row in rows:
        own = bins[row["period"], row["segment"], row["feature"]]
        assert row["psi"] == pytest.approx(recomputed(row, own), abs=1e-12)


def test_names_stay_text_and_no_cell_is_a_formula_or_holds_the_sources_url(book):
    assert {row["feature"] for row in table(book, "Settings")} > {"score", *NAMES}
    assert set(NAMES) <= {row["label"] for row in table(book, "Bins")}
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not [c for c in cells if c.data_type == "f" or c.hyperlink or "sqlite:" in str(c.value)]


def test_it_tells_of_restatements_gaps_baselines_and_how_incidents_ended(book):
    (restated,) = table(book, "Restatements")
    assert (restated["period"], restated["old_rows"], restated["new_rows"]) == ("2026-03", 700, 750)
    assert [(g["period"], g["what_happened"]) for g in table(book, "Gaps")] == [
        ("2026-04", "never evaluated")
    ]
    assert [b["used_for"] for b in table(book, "Baselines")] == ["2026-01 to 2026-03", "2026-05"]
    endings = {i["opened_period"]: i["ending"] for i in table(book, "Incidents")}
    assert endings["2026-02"] == "Resolved: back within limits in 2026-03"
    assert endings["2026-05"] == "Still open; last seen in 2026-05"


def test_a_range_keeps_its_own_periods_and_incidents(story, tmp_path):
    book = written(story, tmp_path / "r.xlsx", "2025-12", "2026-02")
    assert {row["period"] for row in table(book, "Results")} == {"2026-01", "2026-02"}
    assert [row["period"] for row in table(book, "Gaps")] == ["2025-12"]
    assert {row["opened_period"] for row in table(book, "Incidents")} == {"2026-02"}


def test_it_holds_notes_silences_and_a_past_ranges_own_figures(year, tmp_path):
    book = openpyxl.load_workbook(page_of(year, tmp_path / "r.xlsx", "2025-12"))
    assert [(n["period"], n["author"], n["note"]) for n in table(book, "Notes")] == [
        ("2025-12", "risk", NOTE)
    ]
    about = dict(book["About"].values)
    assert about["Has the score moved, and which way?"] == "Yes, up: a major shift."
    book = openpyxl.load_workbook(page_of(year, tmp_path / "r.xlsx", "2025-07", "2025-07"))
    (drift,) = (i for i in table(book, "Incidents") if not i["segment"])
    assert (drift["severity"], drift["summary_period"]) == ("warn", "2025-07")
    assert drift["summary"].startswith("PSI 0.136")
    assert drift["ack_note"] == "The cut-off is under review"
    assert drift["silenced"].endswith("by risk: A new campaign")
    assert not table(book, "Notes")


def test_nothing_is_lost_at_the_row_and_cell_limits(story, book, tmp_path, monkeypatch):
    monkeypatch.setattr(worksheet, "MAX_ROWS", 500)
    monkeypatch.setattr(worksheet, "MAX_TEXT", 50)
    small = written(story, tmp_path / "r.xlsx")
    assert max(sheet.max_row for sheet in small) == 500
    parts = [name for name in small.sheetnames if name.startswith("Bins")]
    assert [row for name in parts for row in table(small, name)] == table(book, "Bins")
    pieces, statements = ([row["sql"] or "" for row in table(b, "SQL")] for b in (small, book))
    assert max(map(len, pieces)) == 50
    assert "".join(pieces) == "".join(statements)


def test_an_expectation_comes_with_its_arguments_and_its_outcome(workspace, tmp_path):
    rule = {"type": "expect_column_values_to_be_between", "column": "score", "max_value": 123}
    workspace.monitor(expectations=[rule])
    workspace.load("2026-05", score=range(200))
    workspace.baseline("2026-05")
    workspace.psi("run", "m", "--period", "2026-05")
    book = written(workspace, tmp_path / "r.xlsx")
    assert '"max_value": 123' in table(book, "Settings")[-1]["expectation"]
    assert [(row["critical"], row["passed"]) for row in table(book, "Expectations")] == [
        (True, False)
    ]
