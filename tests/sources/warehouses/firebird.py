"""Firebird, embedded in this process. It stands for every engine that has no dialect of ours."""

from contextlib import contextmanager
from pathlib import Path

from tests.sources.warehouses.engines import Engine, _create, _quoted, _rows, folded


@contextmanager
def embedded(folder: Path):
    from firebird import driver

    path = str(folder / "warehouse.fdb")
    driver.create_database(path, user="psi", charset="UTF8").close()
    types = (
        "DOUBLE PRECISION;FLOAT;DECIMAL(18,4);BIGINT;BOOLEAN;VARCHAR(100) COLLATE UNICODE_CI;"
        "DATE;TIMESTAMP;TIMESTAMP"
    )

    def execute(sql, rows=None):
        with driver.connect(path, user="psi", charset="UTF8") as connection:
            with connection.cursor() as cursor:
                cursor.executemany(sql, rows) if rows else cursor.execute(sql)
                found = cursor.fetchall() if cursor.description else None
            connection.commit()
        return found

    def fitting(kind, values):
        """Its decimals have 18 digits."""
        if kind == "decimal" and any(v and round(v, 4) != v for v in values):
            return "double", [v and float(v) for v in values]
        return kind, values

    def store(name, columns):
        columns = {column: fitting(*typed) for column, typed in folded(columns).items()}
        execute(_create(name, columns, types.split(";")))
        marks = ", ".join("?" * len(columns))
        execute(f"INSERT INTO {_quoted(name)} VALUES ({marks})", list(_rows(columns)))
        return _quoted(name)

    url = f"firebird+firebird://psi@/{path}?charset=UTF8"
    yield Engine("firebird", url, store, execute, lacks=("zoned", "decimal", "dialect", "timeouts"))
