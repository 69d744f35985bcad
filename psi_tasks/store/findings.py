"""A run's findings, bins and expectation results. Columns and fields are matched by name."""

import json
from collections.abc import Collection, Sequence
from itertools import chain, compress, cycle, groupby, repeat
from operator import attrgetter, is_not, itemgetter
from typing import Any, Literal

from sqlalchemy import BindParameter, Connection, Integer, Table, bindparam, func, select

from psi_tasks.core.findings import BinResult, Check, ExpectationResult, Finding, bin_results
from psi_tasks.core.profile import WHOLE, column_of
from psi_tasks.core.runs import Evaluation, Holding, Revision
from psi_tasks.store.schema import bin_counts, expectations, findings

#: Those that a column holds as they are.
_PLAIN = [name for name in Finding._fields if name not in ("checks", "bins")]
_ROWS_PER_STATEMENT = 500
#: Whose bins to load. `telling` are the whole population's, and those that explain a drift.
Bins = Literal["all", "telling", "none"]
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
    # NULL is the slowest value to send, so a column that has nothing else is left out.
    filled = [any(map(is_not, map(itemgetter(i), rows), repeat(None))) for i in range(len(columns))]
    names = ", ".join(f'"{name}"' for name in compress(columns, filled))
    if connection.dialect.driver == "psycopg":
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(tuple(compress(row, filled)))
        return
    marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * sum(filled))
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        some = rows[start : start + _ROWS_PER_STATEMENT]
        listed = ", ".join([f"({marks})"] * len(some))
        values = tuple(compress(chain.from_iterable(some), cycle(filled)))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES {listed}", values)


def load(
    connection: Connection,
    revision: Revision,
    pairs: Collection[tuple[str, str]] | None = None,
    bins: Bins = "all",
) -> Evaluation:
    """Given pairs of segment and feature, the other segment findings are left out."""
    wanted = None if pairs is None else _positions(connection, revision, pairs)

    def rows(table: Table, *columns: str, only: Any = wanted) -> Sequence[Any]:
        listed = (_FILLED_IN.get(name, table.c[name]) for name in columns)
        query = select(*listed).where(table.c.run_id == revision.id)
        if only is not None and "finding" in table.c:
            query = query.where(table.c.finding.in_(only))
        return connection.execute(query.order_by(*table.primary_key)).all()

    telling = select(findings.c.finding).filter_by(run_id=revision.id)
    telling = telling.where(findings.c.drifted | (findings.c.segment == WHOLE))
    chosen = telling if bins == "telling" else wanted
    stored = [] if bins == "none" else rows(bin_counts, *BinResult._fields, "finding", only=chosen)
    by_finding = {
        finding: bin_results(row[:-1] for row in its)
        for finding, its in groupby(stored, itemgetter(-1))
    }
    found, place = [], Finding._fields.index("checks")
    for *values, finding, details in rows(findings, *_PLAIN, "finding", "check_details"):
        checks = () if details == "[]" else tuple(Check(**its) for its in json.loads(details))
        values[place:place] = checks, by_finding.get(finding, ())
        found.append(Finding._make(values))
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
