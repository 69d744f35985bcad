"""A Dialect for any other engine, from what SQLAlchemy compiles for it.

Such an engine only selects bare columns and filters on time. Its rows are counted here.
"""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from psi_tasks.sources.dialects.dialect import Dialect

_MOMENT = datetime(2001, 2, 3, 4, 5, 6)
_ROWS = 987_654


def compiled(engine: sa.Dialect) -> Dialect:
    def sql(clause: sa.ClauseElement) -> str:
        return str(clause.compile(dialect=engine, compile_kwargs={"literal_binds": True}))

    def template(value: date, kind: sa.types.TypeEngine[Any]) -> str:
        text = sql(sa.cast(sa.literal(value), kind))
        return text.replace(str(value), "{0}").replace(value.isoformat(), "{0}")

    opening = engine.identifier_preparer.initial_quote
    closing = engine.identifier_preparer.final_quote
    first = sa.select(sa.literal_column("{0}", sa.Text)).select_from(sa.text("{1}")).limit(_ROWS)
    found = Dialect(
        identifier=lambda name: opening + name.replace(closing, closing * 2) + closing,
        folds_to_upper=getattr(engine, "requires_name_normalize", False),
        number="{0}",
        infinity="",
        text="{0}",
        # Oracle's empty text is NULL, which nothing differs from.
        filled="{0} LIKE '_%'",
        boolean_number="{0}",
        boolean_text="{0}",
        first=sql(first).replace("FROM {1}", "{1}").replace(str(_ROWS), "{2}"),
        date=template(_MOMENT.date(), sa.DATE()),
        timestamp=template(_MOMENT, sa.DateTime()),
        # SQLAlchemy's literals drop or misplace an offset.
        instant="TIMESTAMP '{0} +00:00'",
        parse_instant=None,
        epoch=None,
    )
    if engine.name != "mssql":
        return found
    # SQLAlchemy would cast to DATETIME, which most of its languages read as year, day, month.
    return replace(
        found,
        timestamp="CAST('{0}' AS DATETIME2)",
        instant="CAST('{0} +00:00' AS DATETIMEOFFSET)",
    )
