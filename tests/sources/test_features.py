"""`compare`, `psi compare` and `psi init` agree on which columns are features."""

from datetime import date, timedelta

import pandas as pd
import pytest

from psi_tasks import compare
from psi_tasks.sources.features import left_out
from psi_tasks.sources.frames import rows_of
from tests.support.workspace import psi


@pytest.mark.parametrize(
    "spell",
    [lambda day: day, str, "{} 09:30:00".format, "{:%d/%m/%Y}".format, "{:%b-%Y}".format],
    ids=["objects", "iso", "timestamps", "day first", "months"],
)
def test_dates_are_left_out_by_all(workspace, spell):
    frames, files = [], []
    for year in (2023, 2024):
        days = [date(year, 1, 1) + timedelta(i % 90) for i in range(400)]
        columns = {"x": range(400), "opened": list(map(spell, days)), "day": days}
        frames.append(pd.DataFrame(columns))
        files.append(workspace.root / f"{year}.csv")
        frames[-1].to_csv(files[-1], index=False)
    assert compare(*frames).summary.feature.tolist() == ["x"]
    assert [r["feature"] for r in psi("compare", *files, "--format", "json").json] == ["x"]
    workspace.psi("init", "m", "--path", files[0], "--time-column", "day")
    assert workspace.job().monitor.feature_names == ["x"]


def test_a_serial_number_is_no_feature_but_a_count_with_such_a_name_is():
    columns = {"loan_no": range(500), "children_no": [i % 4 for i in range(500)]}
    found = left_out(rows_of(columns, list(columns)), for_monitor=True)
    assert found == {"loan_no": "named like an identifier"}
