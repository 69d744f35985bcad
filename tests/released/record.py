"""Records what a release stores, for every later one to open. Run it on that release's code:

    PYTHONPATH=RELEASE_CHECKOUT python -P tests/released/record.py FOLDER

It lives through a short history on each kind of store, then keeps the config folder, the rows,
both stores, and what the reading commands printed.
"""

import gzip
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from psi_tasks.pipeline.job import Clock
from tests.support.postgres import running_postgres
from tests.support.webhook import Webhook, serving
from tests.support.workspace import FakeClock, Workspace

SOURCE = 'source: {url: "sqlite:///../warehouse.db", table: scores, time_column: day}\n'
SETTINGS = """\
store: ${PSI_STORE_URL}
channels: {page: "${PAGE_URL}", digest: "${DIGEST_URL}"}
"""
CARD = """\
score: score
features:
  income: {special: [-1], bins: 4}
  job: {}
segments: [channel]
thresholds: {warn: 0.1, alert: 0.25}
expectations:
  - {type: expect_column_values_to_be_between, column: score, min_value: 0, max_value: 1000}
notify: {page: [page], digest: [digest]}
"""
OLD = "score: score\nfeatures: [job]\n"
BINS = """\
feature,bin,count,points
score,"(-inf, 570]",2700,
score,"(570, 630]",4600,
score,"(630, inf)",2700,
job,salaried,6000,20
job,"['retired', '学生']",4000,5
"""
READINGS = [
    *(f"results {name} --revisions" for name in ("card", "old")),
    *(f"baseline show {name}" for name in ("card", "old")),
    "baseline list",
    "alerts list --all",
    "alerts log",
]


def rows(month, count, score=600, missing=0.05):
    draw = random.Random(f"{month} {count}")
    return [
        (
            f"2025-{month:02}-{draw.randint(1, 28):02}",
            round(draw.gauss(score, 50)),
            None if draw.random() < missing else draw.choice([-1, *range(10, 90)]),
            draw.choices(["salaried", "retired", "学生"], [6, 2, 2])[0],
            draw.choice(["web", "branch"]),
        )
        for _ in range(count)
    ]


def live(workspace, webhook, clock):
    def load(new):
        with closing(sqlite3.connect(workspace.warehouse)) as connection, connection:
            connection.executemany("INSERT INTO scores VALUES (?, ?, ?, ?, ?)", new)

    def on(month, day, command, *more, status=0):
        clock.time = max(clock.time, datetime(2025, month, day, 6, tzinfo=UTC))
        clock.sleep(60)
        workspace.psi(*command.split(), *more, status=status)

    workspace.write("settings.yaml", SETTINGS)
    workspace.write("monitors/card.yaml", SOURCE + CARD.replace("warn: 0.1", "warn: 0.12"))
    workspace.write("monitors/old.yaml", SOURCE + OLD)
    (workspace.root / "bins.csv").write_text(BINS, "utf-8")
    workspace.sql("CREATE TABLE scores (day TEXT, score INT, income INT, job TEXT, channel TEXT)")
    load([*rows(1, 400), *rows(2, 400), *rows(3, 360)])
    on(4, 2, "baseline create card --from 2025-01 --to 2025-02 --reason launch")
    on(4, 2, "baseline import old", workspace.root / "bins.csv", "--version", "v1")
    on(4, 2, "run card")
    load([*rows(3, 40), *rows(4, 400, missing=0.3)])
    on(5, 2, "run card --period 2025-03")
    on(5, 2, "run card")
    workspace.write("monitors/card.yaml", SOURCE + CARD)
    on(5, 3, "backfill card --from 2025-03 --to 2025-04")
    load(rows(5, 400, score=650))
    on(6, 2, "run card")
    on(6, 2, "alerts ack card --note", "A campaign")
    on(6, 2, "alerts silence card --feature job --until 2099-01-01 --reason", "New codes")
    load(rows(6, 400, score=650, missing=0.3))
    webhook.refusals += [503] * 4
    on(7, 2, "run card", status=1)
    on(7, 2, "backfill old --from 2025-03 --to 2025-06")
    return {words: workspace.psi(*words.split(), "--format", "json").json for words in READINGS}


def record(folder, store_url):
    clock = FakeClock(datetime(2025, 4, 1, tzinfo=UTC))
    Clock.now, Clock.sleep = lambda _: clock.now(), lambda _, seconds: None
    with serving(Webhook()) as webhook:
        urls = {"PAGE_URL": webhook.url("page"), "DIGEST_URL": webhook.url("digest")}
        os.environ.update(urls, PSI_STORE_URL=store_url, PSI_USER="credit-risk")
        return live(Workspace(folder), webhook, clock)


def main(target):
    def keep(name, data):
        (target / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))

    with TemporaryDirectory() as one, TemporaryDirectory() as other, running_postgres() as server:
        folder, url = Path(one), server.new_database()
        printed = record(folder, "sqlite:///../psi.db")
        assert record(Path(other), url) == printed
        shutil.copytree(folder / "config", target / "config")
        keep("printed.json", json.dumps(printed).encode())
        keep("sqlite.db", (folder / "psi.db").read_bytes())
        keep("warehouse.db", (folder / "warehouse.db").read_bytes())
        dump = subprocess.check_output(["pg_dump", "--no-owner", "--inserts", url], text=True)
        plain = (line for line in dump.splitlines(True) if not line.startswith(("--", "\\")))
        keep("postgresql.sql", "".join(plain).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
