"""A run's findings, bins and expectation results. Columns and fields are matched by name."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

from sqlalchemy import BindParameter, Connection, Integer, Table, bindparam, func, select

from psi_tasks.core.findings import BinResult, Check, ExpectationResult, Finding
from psi_tasks.core.profile import column_of
from psi_tasks.core.runs import Evaluation, Holding, Revision
from psi_tasks.store.schema import bin_counts, expectations, findings

#: Those that a column holds as they are.
_PLAIN = [field.name for field in fields(Finding) if field.name not in ("checks", "bins")]
#: Schema 0001 had only the baseline to judge against.
_FILLED_IN = {
    "reference": func.coalesce(findings.c.reference, "baseline"),
    "psi_vs_baseline": func.coalesce(findings.c.psi_vs_baseline, findings.c.psi),
}


def save(connection: Connection, run_id: int, evaluation: Evaluation) -> None:
    found, plain = list(enumerate(evaluation.findings)), attrgetter(*_PLAIN)
    _insert(
        connection,
        findings,
        ["run_id", "finding", "checks", "check_details", *_PLAIN],
        [
            (run_id, i, ",".join(f.failed_checks), checks_as_json(f.checks), *plain(f))
            for i, f in found
        ],
    )
    _insert(
        connection,
        bin_counts,
        ["run_id", "finding", "position", *BinResult._fields],
        [(run_id, i, j, *b) for i, f in found for j, b in enumerate(f.bins)],
    )
    _insert(
        connection,
        expectations,
        ["run_id", "position", *ExpectationResult._fields],
        [(run_id, i, *result) for i, result in enumerate(evaluation.expectations)],
    )


def checks_as_json(checks: Sequence[Check]) -> str:
    return json.dumps([check._asdict() for check in checks], ensure_ascii=False) if checks else "[]"


def _insert(
    connection: Connection, table: Table, columns: Sequence[str], rows: list[tuple[Any, ...]]
) -> None:
    """Tuples straight to the driver: a wide monitor has hundreds of thousands a period."""
    if not rows:
        return
    names = ", ".join(f'"{name}"' for name in columns)
    if connection.dialect.driver == "psycopg":
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    else:
        marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(columns))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)


def load(
    connection: Connection,
    revision: Revision,
    pairs: Collection[tuple[str, str]] | None = None,
    with_bins: bool = True,
) -> Evaluation:
    """Given pairs of segment and feature, the other segment findings are left out."""
    wanted = None if pairs is None else _positions(connection, revision, pairs)

    def rows(table: Table, *columns: str) -> Sequence[Any]:
        listed = (_FILLED_IN.get(name, table.c[name]) for name in columns)
        query = select(*listed).where(table.c.run_id == revision.id)
        if wanted is not None and "finding" in table.c:
            query = query.where(table.c.finding.in_(wanted))
        return connection.execute(query.order_by(*table.primary_key)).all()

    bins = defaultdict(list)
    for finding, *values in rows(bin_counts, "finding", *BinResult._fields) if with_bins else ():
        bins[finding].append(BinResult(*values))
    found = [
        Finding(
            **dict(zip(_PLAIN, values, strict=True)),
            checks=tuple(Check(**check) for check in json.loads(details)),
            bins=tuple(bins[finding]),
        )
        for finding, details, *values in rows(findings, "finding", "check_details", *_PLAIN)
    ]
    results = map(ExpectationResult._make, rows(expectations, *ExpectationResult._fields))
    return Evaluation(revision.run, found, list(results))


def _positions(
    connection: Connection, revision: Revision, pairs: Collection[tuple[str, str]]
) -> BindParameter[Any]:
    names = select(*findings.c["finding", "segment", "feature"]).filter_by(run_id=revision.id)
    positions = [
        position
        for position, segment, feature in connection.execute(names).all()
        if not segment or (segment, feature) in pairs
    ]
    # Written into the statement, as there may be more than a driver takes as parameters.
    return bindparam("wanted", positions, Integer(), expanding=True, literal_execute=True)


def holding(connection: Connection, revision: Revision) -> Holding:
    """An empty period holds nothing."""
    if not revision.run.rows:
        return Holding()
    names = select(findings.c.segment, findings.c.feature).filter_by(run_id=revision.id)
    failed = connection.execute(names.filter_by(status="error")).all()
    features = revision.run.rules["features"].keys() - {name for key, name in failed if not key}
    keys = connection.scalars(names.filter_by(feature=min(features)).where(findings.c.rows > 0))
    columns = frozenset(column_of(key) for key in keys if key)
    return Holding(frozenset(features), columns, bool(failed))
