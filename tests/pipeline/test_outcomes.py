"""Outcomes over a monitor's life, through the commands."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import psi_tasks
from tests.support.auc import row_auc

OUTCOME = {"column": "bad", "horizon": "2 months", "higher_score": "safer"}
JOINED = OUTCOME | {"join": {"table": "labels", "key": "id"}, "known_at": "known"}


def table(feed, query):
    with closing(sqlite3.connect(feed.workspace.warehouse)) as connection:
        return pd.read_sql(query, connection)


def load(feed, *months, rows=2000, blind=False, labelled=True, lag=45, x_effect=40.0, x_shift=0.0):
    """The score follows `x`, and an eighth go bad. If it is `blind`, the score tells nothing."""
    random = feed.random
    for month in months:
        x, noise = random.normal(x_shift, 1, rows), random.normal(0, 1, rows)
        score = (600 + x_effect * x + 30 * random.normal(size=rows)).round(1)
        risk = 1 / (1 + np.exp(2.3 + ((random.permutation(score) if blind else score) - 600) / 50))
        day = pd.Timestamp(month) + pd.to_timedelta(np.arange(rows) % 28, "D")
        frame = pd.DataFrame(
            {
                "id": [f"{month}/{i}" for i in range(rows)],
                "day": day.strftime("%F"),
                "score": score,
                "x": x,
                "noise": noise + 2 * x_shift,
                "channel": random.choice(["web", "branch"], rows),
                "bad": (random.random(rows) < risk) * 1.0 if labelled else np.nan,
                "known": (day + pd.to_timedelta(random.integers(0, lag, rows), "D")).strftime("%F"),
            }
        )
        with closing(sqlite3.connect(feed.workspace.warehouse)) as connection, connection:
            for name, part in {"scores": frame, "labels": frame[["id", "bad", "known"]]}.items():
                part[:0].to_sql(name, connection, if_exists="append", index=False)
                connection.execute(f"DELETE FROM {name} WHERE id LIKE '{month}/%'")
                part.to_sql(name, connection, if_exists="append", index=False)


def start(feed, outcome=OUTCOME, lag=45, **settings):
    channels = {name: feed.webhook.url(name) for name in ("page", "digest")}
    feed.workspace.settings(store=feed.store_url, channels=channels)
    feed.edit(features=["x", "noise"], outcome=outcome, **settings)
    load(feed, "2025-01", "2025-02", "2025-03", lag=lag)
    feed.workspace.baseline("2025-01", "2025-03")
    return feed


def live(feed, *months, status=0, **contents):
    for month in months:
        load(feed, month, **contents)
        feed.after(month)
        printed = feed.run(month, status=status)
    return printed


def cohorts(feed, *options):
    found = feed.psi("outcomes", "m", "--format", "json", *options).json
    return {r["period"]: r for r in found if not r["segment"]}


def test_a_cohort_is_pending_then_judged_and_its_incident_has_a_life_of_its_own(feed_on_each_store):
    feed = start(feed_on_each_store)
    live(feed, "2025-04", blind=True)
    young = cohorts(feed)["2025-04"]
    assert (young["status"], young["gini"], young["matures_on"]) == ("pending", None, "2025-07-01")
    live(feed, "2025-05")
    assert feed.titles("digest") == []
    assert "Outcomes of 2025-04: alert" in live(feed, "2025-06").err
    judged = cohorts(feed)["2025-04"]
    rows = table(feed, "SELECT * FROM scores WHERE day LIKE '2025-04%'")
    assert judged["auc"] == pytest.approx(row_auc(-rows.score, rows.bad), abs=0.001)
    assert (judged["revision"], judged["bads"]) == (1, rows.bad.sum())
    assert "discrimination" in judged["checks"] and feed.stored()["2025-04"]["status"] == "ok"
    assert feed.titles() == []
    (told,) = feed.webhook.bodies("digest")
    assert "a fall in Gini" in told["title"] and "(in cohort 2025-04)" in told["message"]
    feed.run("2025-06", "--fail-on", "alert", status=3)
    assert len(feed.titles("digest")) == 1
    live(feed, "2025-07")
    assert feed.titles("digest")[-1].startswith("[RESOLVED]") and not feed.open()
    with feed.workspace.job().store.read() as connection:
        bands = "SELECT SUM(bads) FROM psi_outcome_bands WHERE period = '2025-04'"
        assert connection.exec_driver_sql(bands).scalar() == judged["bads"]
        view = "SELECT gini FROM psi_outcomes WHERE period = '2025-04' AND segment IS NULL"
        assert connection.exec_driver_sql(view).scalar() == judged["gini"]


def test_late_labels_make_a_revision_and_a_stopped_label_feed_is_never_ok(feed):
    start(feed)
    live(feed, "2025-04", labelled=False)
    live(feed, "2025-05", "2025-06")
    assert cohorts(feed)["2025-04"]["status"] == "no_data"
    assert "no outcomes" in feed.titles("digest")[-1] and not feed.status()["healthy"]
    label = "UPDATE scores SET bad = (score < 540) WHERE day LIKE '2025-04%' AND rowid % {} = 0"
    feed.workspace.sql(label.format(3))
    feed.run("2025-06")
    assert cohorts(feed)["2025-04"]["status"] != "ok"
    feed.workspace.sql(label.format(1))
    live(feed, "2025-07")
    feed.run("2025-07")
    every = feed.psi("outcomes", "m", "--period", "2025-04", "--revisions", "--format", "json").json
    assert [(r["revision"], r["labelled_rows"] // 600) for r in every] == [(1, 0), (2, 1), (3, 3)]


@pytest.mark.parametrize(
    "purge",
    [
        "DELETE FROM scores WHERE day < '2025-04-20'",
        "DELETE FROM scores WHERE day < '2025-05'",
        "DELETE FROM labels WHERE id < '2025-05'",
    ],
)
def test_a_purge_loses_no_cohort(feed, purge):
    start(feed, JOINED)
    live(feed, "2025-04", "2025-05", "2025-06")
    card = psi_tasks.monitor("m", feed.workspace.config)
    before, curve = cohorts(feed)["2025-04"], card.vintages().query("period == '2025-04'")
    feed.workspace.sql(purge)
    assert "2025-04's outcomes are kept as stored" in live(feed, "2025-07").err
    assert cohorts(feed)["2025-04"] == before
    assert card.vintages().query("period == '2025-04'").bads.tolist() == curve.bads.tolist()
    feed.backfill("2025-04", "2025-04", "--force")
    assert cohorts(feed)["2025-04"]["revision"] == 2


def test_a_cohort_that_is_purged_before_it_matures_is_never_ok(feed):
    start(feed)
    live(feed, "2025-04", "2025-05")
    feed.purge("2025-04-10")
    live(feed, "2025-06")
    found = cohorts(feed)["2025-04"]
    assert found["status"] == "inconclusive" and "of the 2,000 rows" in found["explanation"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("ALTER TABLE labels RENAME TO elsewhere", "labels"),
        ("INSERT INTO labels SELECT * FROM labels LIMIT 7", "7"),
    ],
)
def test_a_failure_to_count_outcomes_loses_no_psi_and_no_page(feed, damage, cause):
    start(feed, JOINED)
    live(feed, "2025-04", "2025-05")
    load(feed, "2025-06", x_shift=1.5)
    feed.workspace.sql(f"CREATE TABLE kept AS SELECT * FROM labels; {damage}")
    feed.after("2025-06")
    said = feed.run("2025-06", status=None)
    assert said.status in (1, 2) and "The PSI is stored, but not the outcomes" in said.err
    assert feed.stored()["2025-06"]["status"] == "alert"
    assert feed.titles() == ["[ALERT] m 2025-06: drift in score"]
    assert "cannot count outcomes" in feed.titles("digest")[-1]
    failed = cohorts(feed)["2025-04"]
    assert failed["status"] == "error" and cause in failed["explanation"]
    feed.workspace.sql("DROP TABLE IF EXISTS labels; ALTER TABLE kept RENAME TO labels")
    feed.run("2025-06")
    assert cohorts(feed)["2025-04"]["status"] == "ok" and (None, "outcome_error") not in feed.open()


def test_a_label_that_is_no_flag_is_an_error_that_names_the_column(feed):
    start(feed)
    load(feed, "2025-04")
    feed.workspace.sql("UPDATE scores SET bad = 2 WHERE id = '2025-04/5'")
    feed.run("2025-04")
    found = cohorts(feed)["2025-04"]
    assert found["status"] == "error" and "'bad'" in found["explanation"]


def test_vintages_show_young_cohorts_and_bads_count_up_to_the_horizon(feed):
    start(feed, JOINED, lag=150)
    live(feed, "2025-04", "2025-05", "2025-06", lag=150)
    bads = table(feed, "SELECT id, known FROM labels WHERE bad = 1")

    def by(month, end):
        return int((bads.id.str.startswith(month) & (bads.known < end)).sum())

    assert cohorts(feed)["2025-04"]["bads"] == by("2025-04", "2025-07") < by("2025-04", "2026")
    points = feed.psi("outcomes", "m", "--vintages", "--format", "json").json
    found = [(p["on_book"], p["bad_rate"]) for p in points if p["period"] == "2025-05"]
    assert found == [(0, by("2025-05", "2025-06") / 2000), (1, by("2025-05", "2025-07") / 2000)]
    assert "2025-05" in feed.psi("outcomes", "m", "--vintages").out


def test_a_young_cohort_whose_goods_have_no_label_yet_is_not_all_bad(feed):
    start(feed, JOINED)
    load(feed, "2025-04")
    feed.workspace.sql("DELETE FROM labels WHERE id > '2025-04' AND (NOT bad OR known > '2025-05')")
    feed.after("2025-04")
    feed.run("2025-04")
    (point,) = feed.psi(
        "outcomes", "m", "--vintages", "--period", "2025-04", "--format", "json"
    ).json
    assert point["rows"] == 2000 and point["bad_rate"] < 0.1


def test_extending_gives_an_old_baseline_outcomes_and_its_cohorts_a_verdict(feed):
    start(feed, outcome=None, segments=["channel"])
    live(feed, "2025-04", "2025-05", "2025-06")
    before = feed.workspace.results("--revisions")
    feed.edit(outcome=OUTCOME)
    assert "psi baseline extend m v1" in feed.psi("validate", "--offline", status=2).err
    feed.psi("baseline", "extend", "m", "v1", "--version", "v2")
    feed.edit(baselines=[{"version": "v1"}, {"version": "v2", "from": "2025-07"}])
    feed.psi("validate")
    live(feed, "2025-07")
    statuses = {period: r["status"] for period, r in cohorts(feed).items()}
    assert statuses == {
        "2025-04": "ok",
        "2025-05": "ok",
        "2025-06": "pending",
        "2025-07": "pending",
    }
    assert feed.workspace.results("--revisions")[: len(before)] == before
    found = psi_tasks.monitor("m", feed.workspace.config).outcomes("2025-04")
    assert found.segment.tolist()[1:] == ["channel=branch", "channel=web"]
    assert "safest first" in feed.psi("outcomes", "m", "--period", "2025-04").out


def test_after_a_new_model_the_old_ones_cohorts_are_judged_on_the_old_score(feed):
    start(feed)
    live(feed, "2025-04", "2025-05")
    load(feed, "2025-06")
    feed.workspace.sql("ALTER TABLE scores ADD new REAL; UPDATE scores SET new = score / 1000")
    versions = [{"version": "v1"}, {"version": "v2", "from": "2025-06"}]
    feed.edit(score="new", features=["x", "bad"], baselines=versions)
    feed.workspace.baseline("2025-01", "2025-03", "v2")
    feed.after("2025-06")
    assert [r["feature"] for r in feed.run("2025-06", "--format", "json").json] == ["new", "x"]
    old = cohorts(feed)["2025-04"]
    assert (old["baseline"], old["status"]) == ("v1", "ok") and old["gini"] > 0.4


def test_a_development_sample_gives_the_outcomes_that_its_periods_give(feed):
    start(feed, JOINED, lag=150)
    dev = table(feed, "SELECT * FROM scores")
    card = psi_tasks.monitor("m", feed.workspace.config)
    card.create_baseline("dated", sample=dev)
    at_horizon = dev.known < (pd.to_datetime(dev.day).dt.to_period("M") + 3).astype(str)
    card.create_baseline(
        "plain", sample=dev.drop(columns=["day", "known"]).assign(bad=dev.bad * at_horizon)
    )
    folder = feed.workspace.config / "baselines/m"
    v1, *others = (YAML(typ="safe").load(folder / f"{v}.yaml") for v in ("v1", "dated", "plain"))
    assert [other["outcomes"] for other in others] == [v1["outcomes"]] * 2
    with pytest.raises(psi_tasks.PsiError, match="The sample has no day"):
        card.create_baseline("undated", sample=dev.drop(columns="day"))


def test_a_baseline_that_would_mislead_is_refused(feed):
    start(feed)
    create = ("baseline", "create", "m", "--version", "v2", "--from", "2025-01", "--to", "2025-03")
    feed.edit(outcome=OUTCOME | {"higher_score": "riskier"})
    assert "under 0.5" in feed.psi(*create, status=2).err
    assert "`higher_score` has changed" in feed.psi("validate", status=2).err
    feed.edit(outcome=OUTCOME | {"column": "very_bad"})
    assert "`column` has changed" in feed.psi("validate", "--offline", status=2).err
    feed.edit(outcome=OUTCOME)
    feed.after("2025-04")
    assert "mature only on 2025-06-01" in feed.psi(*create, status=2).err


def test_withdrawing_a_period_withdraws_its_cohort_and_removing_outcome_closes_incidents(feed):
    start(feed)
    live(feed, "2025-04", blind=True)
    live(feed, "2025-05", "2025-06")
    feed.psi("withdraw", "m", "--period", "2025-04", "--reason", "test rows")
    feed.run("2025-06")
    assert "2025-04" not in cohorts(feed) and not feed.open()
    feed.psi(
        "reinstate", "m", "--period", "2025-04", "--revision", "1", "--reason", "they were real"
    )
    assert (None, "discrimination") in feed.open()
    feed.edit(outcome=None)
    feed.run("2025-06")
    assert not feed.open() and cohorts(feed)["2025-04"]["status"] == "alert"


def test_small_cohorts_are_pooled(feed):
    start(feed, volume=None)
    load(feed, "2025-04", "2025-05", "2025-06", "2025-07", rows=150)
    feed.backfill("2025-04", "2025-07")
    found = [(r["pooled_periods"], r["status"]) for r in cohorts(feed).values()]
    assert found[0] == (1, "inconclusive") and found[-1][0] in (3, 4)


def test_before_labels_the_input_that_moved_the_score_leads(feed):
    start(feed, outcome=None, cutoff=580)
    live(feed, "2025-04", x_shift=-0.7)
    rows = table(feed, "SELECT * FROM scores")
    before, now = rows[rows.day < "2025-04"], rows[rows.day >= "2025-04"]
    score, x, noise = (feed.stored(name)["2025-04"] for name in ("score", "x", "noise"))
    assert score["mean_score"] == pytest.approx(now.score.mean())
    assert score["share_at_cutoff"] == (now.score >= 580).mean()
    edges = [-np.inf, *np.quantile(before.x, np.arange(1, 10) / 10, method="inverted_cdf"), np.inf]
    means = before.groupby(pd.cut(before.x, edges)).score.mean()
    shares = pd.cut(now.x, edges).value_counts(normalize=True, sort=False)
    assert x["associated_shift"] == pytest.approx(((shares - 0.1) * means).sum(), abs=1e-5)
    assert noise["psi"] > x["psi"] and abs(noise["associated_shift"]) < 5 < -x["associated_shift"]
    message = feed.webhook.bodies("digest")[-1]["message"]
    assert message.index("alert score") < message.index("alert x") < message.index("alert noise")
    assert f"{score['share_at_cutoff']:.1%} are at or above 580" in message


def test_a_monitor_with_no_outcome_loads_nothing_for_it(steady):
    script = (
        "import sys; from psi_tasks import monitor; monitor('m', sys.argv[1]).run('2024-02');"
        "print([name for name in sys.modules if 'sources.outcomes' in name])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, steady.config], capture_output=True, text=True
    )
    assert done.stdout == "[]\n", done.stderr


def test_each_cohort_of_the_real_loans_has_the_row_level_auc(workspace, real_data):
    path = real_data / "loans_outcomes.csv.gz"
    outcome = {"column": "bad", "horizon": "60 months", "higher_score": "riskier"}
    source = {"path": str(path), "time_column": "issue_d"}
    workspace.monitor(source=source, score="sub_grade_rank", outcome=outcome)
    workspace.baseline("2009-01", "2009-12")
    workspace.psi("backfill", "m", "--from", "2007-06", "--to", "2011-12")
    loans = pd.read_csv(path)
    expected = {
        m: row_auc(r.sub_grade_rank, r.bad) for m, r in loans.groupby(loans.issue_d.str[:7])
    }
    found = {r["period"]: r["auc"] for r in workspace.psi("outcomes", "m", "--format", "json").json}
    assert len(found) == 55 and found == pytest.approx(expected, abs=1e-9)
