"""`compare`, `psi compare` and `psi init` agree on which columns are features."""

from datetime import date, timedelta

import pandas as pd
import pytest

from psi_tasks import compare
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
