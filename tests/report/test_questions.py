"""The five answers, as the workbook's first sheet and the page give them."""

import numpy as np
import pytest

from psi_tasks.pipeline.report import monitor_html
from tests.report.test_pages import data_of
from tests.report.test_workbook import table, written

ROWS = np.arange(4000)
SCORE, INPUTS = "Has the score moved, and which way?", "Which inputs moved it?"


def halves(share, shuffle=1):
    """1 for this share of the rows. Columns with different shuffles are nearly independent."""
    return (ROWS * shuffle % 4000 < 4000 * share).astype(int)


def book_of(workspace):
    return written(workspace, workspace.root / "r.xlsx")


def answer(book, question):
    """Its sentence, then its items."""
    rows = list(book["About"].values)
    start = [item for item, _ in rows].index(question)
    end = next(i for i in range(start + 1, len(rows)) if rows[i][0] or not rows[i][1])
    return [value for _, value in rows[start:end]]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        (ROWS - 1500, "Yes, down: a major shift."),
        (ROWS * 3 - 4000, "Yes, in shape more than in level: a major shift."),
        (ROWS + 10, "Not as far as its warning level."),
    ],
)
def test_the_scores_direction(workspace, scores, words):
    workspace.monitor()
    workspace.load("2026-04", score=ROWS)
    workspace.load("2026-05", score=scores)
    workspace.baseline("2026-04")
    workspace.psi("run", "m", "--period", "2026-05")
    book = book_of(workspace)
    assert answer(book, SCORE)[0] == words
    assert "has no outcomes" in answer(book, "Does the model still work?")[0]


def test_the_input_that_moved_the_score_leads_one_that_drifted_more(workspace):
    workspace.monitor(features=["noise", "cause"], cutoff=600, segments=["part"])
    for month, cause, noise in (("2026-04", 0.5, 0.5), ("2026-05", 0.75, 0.95)):
        columns = {"cause": halves(cause), "noise": halves(noise, 2001)}
        part = np.where(halves(cause, 1001), "a", "b")
        workspace.load(month, score=550 + 100 * columns["cause"], part=part, **columns)
    workspace.baseline("2026-04")
    workspace.psi("run", "m", "--period", "2026-05")
    book = book_of(workspace)
    assert answer(book, SCORE)[0] == (
        "Yes, up: a major shift. The mean is 625.0 (baseline 600.0), "
        "and 75.0% are at or above 600 (baseline 50.0%)."
    )
    said, first, second = answer(book, INPUTS)
    assert "also blames inputs that are correlated" in said
    assert first.startswith("cause: goes with +25.0 in the score; PSI 0.275.")  # 0.25 ln 3
    assert second.startswith("noise: goes with 0.0 in the score; PSI 1.325.")  # 0.45 ln 19
    said, largest, _ = answer(book, "In which segments, and how large are they?")
    assert "The mix has shifted: part (PSI 0.275)" in said
    assert largest.startswith("part=a: 75.0% of rows")


def test_a_moving_reference_is_named_with_the_baselines_psi_beside_it(workspace):
    workspace.monitor(reference={"previous": 1}, completeness={"stale": False})
    for month, share in (("2026-03", 0.5), ("2026-04", 0.75), ("2026-05", 0.75)):
        workspace.load(month, score=halves(share))
    workspace.baseline("2026-03")
    workspace.psi("backfill", "m", "--from", "2026-03", "--to", "2026-05")
    beside = "PSI 0.000 against the previous periods, 0.275 against the baseline"
    assert f"Stable, but away from the baseline: score ({beside})" in monitor_html(workspace.job())
    book = book_of(workspace)
    assert beside in answer(book, SCORE)[1]
    first, _, last = table(book, "Results")
    assert (first["reference"], last["reference"]) == ("baseline", "previous")
    assert "the baseline stands in" in first["explanation"]
    assert last["psi_vs_baseline"] == pytest.approx(0.25 * np.log(3))
    counts = [b["expected_count"] for b in table(book, "Bins") if b["period"] == "2026-05"]
    assert list(filter(None, counts)) == [1000, 3000]


def test_learned_thresholds_are_said_to_be_learned(workspace):
    workspace.monitor(thresholds="learned", features=["x"], completeness={"stale": False})
    for month in range(1, 9):
        workspace.load(f"2025-0{month}", score=halves(0.25 + month % 2 / 2), x=halves(0.5))
    workspace.baseline("2025-01", "2025-08")
    workspace.psi("run", "m", "--period", "2025-08")
    book = book_of(workspace)
    assert "(learned: warning at 0.343, alert at 0.549)" in answer(book, SCORE)[1]
    assert [row["learned_thresholds"] for row in table(book, "Results")] == [True, False]


def test_years_against_a_development_sample(workspace):
    (sample := workspace.root / "dev.csv").write_text("score\n" + "0\n1\n" * 500)
    workspace.monitor(period="yearly", completeness={"stale": False})
    for year in (2024, 2025):
        workspace.load(f"{year}-06", score=halves(0.5))
    workspace.psi("baseline", "create", "m", "--version", "v1", "--path", sample)
    workspace.psi("backfill", "m", "--from", "2024", "--to", "2025")
    page = monitor_html(workspace.job())
    assert [period["part"] for period in data_of(page)["periods"]] == ["2024", "2025"]
    assert "dev.csv" in page.partition('id="baselines"')[2].partition("</section>")[0]
    (baseline,) = table(book_of(workspace), "Baselines")
    assert (baseline["first_period"], baseline["rows"]) == (None, 1000)
