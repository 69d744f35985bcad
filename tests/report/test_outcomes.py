"""Whether the model still works, in the first answer and the workbook."""

import re

import numpy as np
import openpyxl
import pytest

from psi_tasks.pipeline.report import monitor_html
from tests.report.test_pages import data_of, shown
from tests.report.test_questions import answer
from tests.report.test_workbook import table
from tests.support.auc import row_auc

WORKS = "Does the model still work?"
OUTCOME = {"column": "bad", "horizon": "2 months", "higher_score": "riskier", "known_at": "known"}
ROWS = np.arange(4000)
GRADES, BRANCH = ROWS % 4, ROWS % 40 < 8
#: 4% of the safest grade go bad, and 4 points more of each next one. Or a tenth of every grade.
RANKED, UNRANKED = ROWS // 40 < 4 * (GRADES + 1), ROWS // 40 < 10


def live(feed, month, bad=RANKED, run=True):
    rows = {"score": GRADES, "part": np.where(BRANCH, "branch", "web"), "bad": bad * 1.0}
    feed.workspace.load(month, known=f"{month}-20", **rows)
    feed.after(month)
    if run:
        feed.run(month)


def watch(feed, outcome=OUTCOME):
    feed.workspace.monitor(outcome=outcome, segments=["part"], completeness={"stale": False})


@pytest.fixture
def model(feed):
    watch(feed)
    live(feed, "2025-01", run=False)
    feed.after("2025-03")
    feed.workspace.baseline("2025-01")
    return feed


def book_of(feed, *options):
    feed.psi("report", "m", "--output", path := feed.workspace.root / "r.xlsx", *options)
    return openpyxl.load_workbook(path)


def test_a_decay_that_no_psi_sees_heads_the_report_once_its_cohort_matures(model):
    live(model, "2025-04", UNRANKED)
    assert answer(book_of(model), WORKS) == [
        "Not known yet: no cohort has matured. The first will on 2025-07-01."
    ]
    live(model, "2025-05")
    live(model, "2025-06")
    book = book_of(model)
    said, whole, *_ = answer(book, WORKS)
    assert said.startswith("No, by the cohort of 2025-04.")
    gini = 2 * row_auc(GRADES, RANKED) - 1
    assert re.search(rf"Gini 0.000 \(95%: -0.0\d\d to 0.0\d\d\), against {gini:.3f}", whole)
    assert dict(book["About"].values)["Verdict"] == "Outcomes are not as expected for 2025-04"
    assert {row["status"] for row in table(book, "Results")} == {"ok"}
    assert [v["bad_rate"] for v in table(book, "Vintages") if v["period"] == "2025-06"] == [0.1]

    live(model, "2025-07")
    assert answer(book_of(model), WORKS)[0].startswith("Yes, by the cohort of 2025-05.")
    june = book_of(model, "--from", "2025-06", "--to", "2025-06")
    assert {row["period"] for row in table(june, "Outcomes")} == {"2025-04", "2025-05", "2025-06"}
    assert "discrimination" in {row["check"] for row in table(june, "Incidents")}

    watch(model, None)
    assert "outcomes are no longer counted" in answer(book_of(model), WORKS)[0]


def test_a_failing_segment_a_late_label_and_the_counts_behind_each_gini(model):
    failing = np.where(BRANCH, ROWS // 40 < 20, ROWS // 40 < 4 * GRADES + 2)
    live(model, "2025-04")
    live(model, "2025-05")
    live(model, "2025-06")
    live(model, "2025-04", failing, run=False)
    live(model, "2025-06")
    book = book_of(model)
    said, _, segment = answer(book, WORKS)
    assert said.startswith("Not everywhere, by the cohort of 2025-04. It fails in 1 segment.")
    assert segment.startswith("part=branch: 20.0% of rows. Failed: a fall in Gini")
    job = model.workspace.job(clock=model.clock)
    assert shown(page := monitor_html(job)) == "alert"
    assert data_of(page)["cohorts"][0]["results"][0]["replaced"].endswith("stable, with 400 bads.")

    def own(sheet):
        return [r for r in table(book, sheet) if (r["period"], r["segment"]) == ("2025-04", None)]

    goods, bads = (
        np.array([row[side] for row in own("Outcome counts")]) for side in ("goods", "bads")
    )
    auc = (bads * (goods.cumsum() - goods / 2)).sum() / goods.sum() / bads.sum()
    _, result = own("Outcomes")
    assert auc == pytest.approx(row_auc(GRADES, failing)) == (result["gini"] + 1) / 2
    assert result["gini_high"] - result["gini_low"] == pytest.approx(4 * 1.96 * result["auc_se"])
    assert [band["bads"] for band in own("Outcome bands") if band["current"]] == [
        failing[grade == GRADES].sum() for grade in range(4)
    ]


def test_a_matured_cohort_with_no_labels_or_no_result_is_not_known(model):
    live(model, "2025-04", np.full(4000, np.nan))
    live(model, "2025-06")
    assert answer(book_of(model), WORKS)[0].startswith("Not known, by the cohort of 2025-04.")
    watch(model, None)
    for month in ("2025-05", "2025-07"):
        live(model, month)
    watch(model)
    assert "cohorts up to 2025-05 have matured" in answer(book_of(model), WORKS)[0]
