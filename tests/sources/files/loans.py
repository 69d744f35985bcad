"""Made-up loans, ways to write them, and what the product reads from a file."""

import csv
import io
import random
from collections import Counter
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

from psi_tasks.config.source import FileOptions
from psi_tasks.sources.arrays import as_codes, as_numbers
from psi_tasks.sources.files import open_files
from psi_tasks.sources.rows import Wanted

HEADER = ["day", "score", "amount", "region", "branch", "flag"]
MONTHS = [date(2018, month, 1) for month in (4, 5, 6, 7)]


def loans(count=60):
    r = random.Random(3)
    return [
        [
            date(2018, 4 + i % 3, 1 + i % 28),
            r.randint(400, 800),
            round(r.uniform(-3000, 3000), 2) if i % 9 else None,
            r.choice(["NA", "São Paulo", "Asia, East", None]),
            r.choice(["010", "020", "100"]),
            r.random() < 0.5,
        ]
        for i in range(count)
    ]


def written(rows=None, header=HEADER, day=str, amount=str, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
    writer.writerow(header)
    for d, score, a, *rest in loans() if rows is None else rows:
        writer.writerow([day(d), score, None if a is None else amount(a), *rest])
    return text.getvalue()


def truth(rows=None):
    return Counter(
        (day.month - 4, score, amount, region, branch, str(flag).lower())
        for day, score, amount, region, branch, flag in (loans() if rows is None else rows)
    )


def opened(path, time_column=None, where=None, zone="UTC", **options):
    return open_files(str(path), Path(), FileOptions(**options), ZoneInfo(zone), time_column, where)


def values(table, names, bounds=()):
    """Each row's period, and its values as the counter takes them by default."""
    wanted = [Wanted(column, column.numeric) for column in map(table.columns.find, names)]
    rows = []
    for batch in table.database.stream(table.select(wanted, bounds)):
        columns = [batch.column(0).to_pylist()]
        for each, array in zip(wanted, batch.columns[1:], strict=True):
            if each.as_number:
                numbers, unreadable = as_numbers(array)
                assert unreadable is None
                columns.append([None if x != x else x for x in numbers.tolist()])
            else:
                indices, categories = as_codes(array)
                columns.append([categories[i] for i in indices])
        rows += zip(*columns, strict=True)
    return Counter(rows)


def read(path, **options):
    with opened(path, "day", **options) as table:
        table.refuse_stray_times()
        return values(table, HEADER[1:], MONTHS)


def column(path, name="x", **options):
    with opened(path, **options) as table:
        return Counter(value for _, value in values(table, [name]).elements())
