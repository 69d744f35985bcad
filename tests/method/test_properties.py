import math
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_tasks import compare
from psi_tasks.baselines import file as baseline_file
from psi_tasks.config import Feature, Project
from psi_tasks.core.baseline import Baseline, Provenance
from psi_tasks.sources import spool
from psi_tasks.sources.columns import Column, Columns
from psi_tasks.sources.fitting import fit_bins
from psi_tasks.sources.rows import Batch
from psi_tasks.sources.stream import StreamedRows
from tests.support import oracle

numbers = st.one_of(st.floats(), st.integers(-3, 3).map(float), st.none())
samples = st.lists(numbers, min_size=1, max_size=120)
awkward = st.sampled_from(["NO", "on", "010", "1e5", "null", "", "~", "(other)", "男", "a\x85b"])
words = st.one_of(awkward, st.text(max_size=5), st.text(min_size=300, max_size=300), st.none())
settings = st.fixed_dictionaries(
    {
        "method": st.sampled_from(["quantile", "uniform"]),
        "bins": st.sampled_from([None, 2, 7, 150]),
        "closed": st.sampled_from(["left", "right"]),
        "truncate": st.sampled_from([None, (0.01, 0.99), (0.3, 0.31)]),
        "special": st.sampled_from([(), (0,), (-1, 2)]),
    }
)
smoothings = st.sampled_from(["epsilon", "laplace", "bayesian"])
records = st.lists(st.tuples(numbers, words, words), min_size=1, max_size=60)


@given(samples, samples, settings, smoothings)
def test_counts_sum_to_rows_and_psi_is_finite_and_not_negative(a, b, how, smoothing):
    result = compare(a, b, smoothing=smoothing, **how)
    (finding,) = result.findings
    assert sum(x.expected_count for x in finding.bins) == len(a)
    assert sum(x.actual_count for x in finding.bins) == len(b)
    assert min(min(x.expected_count, x.actual_count) for x in finding.bins) >= 0
    assert 0 <= result.psi < math.inf
    assert 0 <= finding.p_value <= 1


@given(samples, settings, smoothings)
def test_data_against_itself_is_zero_and_ok(a, how, smoothing):
    result = compare(a, a, smoothing=smoothing, **how)
    assert (result.psi, result.status) == (0, "ok")


finite = st.lists(st.one_of(st.integers(-5, 5), st.floats(-9, 9)), min_size=2, max_size=200)


@given(finite, finite, st.sampled_from([None, 3, 10, 120]))
def test_bins_and_counts_equal_the_oracle(a, b, bins):
    edges, heavy = oracle.numeric_bins(a, bins)
    result = compare(a, b, bins=bins)
    assert result.edges["value"] == tuple(edges)
    counts = [x.actual_count for x in result.findings[0].bins]
    assert counts == oracle.numeric_counts(b, edges, heavy)[:-1]


def measured(rows, batch_size, how):
    """Fit and count the records (number, category, segment), read in batches."""
    columns = Columns([Column("x", "float"), Column("c", "text"), Column("s", "text")])
    types = [pa.float64(), pa.string(), pa.string()]
    table = pa.table(list(map(pa.array, zip(*rows, strict=True), types)), names=["x", "c", "s"])

    def read(wanted):
        for batch in table.to_batches(batch_size):
            yield Batch(batch.num_rows, None, [batch[w.column.name] for w in wanted])

    source = StreamedRows(columns, lambda wanted: [], read)
    bins, errors = fit_bins(source, {"x": Feature(**how), "c": Feature(max_categories=4)})
    assert not errors
    return bins, source.count(bins, ["s"]).profile()


@given(records, st.integers(1, 20), settings.filter(lambda s: s["bins"] != 150), st.randoms())
def test_row_order_and_batch_size_change_nothing(rows, batch_size, how, random):
    whole = measured(rows, len(rows), how)
    assert measured(random.sample(rows, len(rows)), batch_size, how) == whole


@given(records, settings)
def test_a_baseline_survives_its_file_exactly(rows, how):
    bins, profile = measured(rows, 100, how)
    made = Provenance("2026-01-01T00:00:00+00:00", "null", rows[0][1] or "", "1.0", "t: #x")
    saved = Baseline("m", "1.10", made, bins, profile, ("s",), {"2024-01-01": len(rows)})
    with tempfile.TemporaryDirectory() as folder:
        baseline_file.save(Project(Path(folder)), saved)
        loaded = baseline_file.load(Project(Path(folder)), "m", "1.10")
    assert loaded == saved
    assert loaded.digest == saved.digest


@pytest.mark.parametrize(("room", "block"), [(100, 7), (30, 1), (400, 1024), (5000, 16)])
def test_order_statistics_are_exact_across_spooled_runs(monkeypatch, room, block):
    monkeypatch.setattr(spool, "_BLOCK", block)
    random = np.random.default_rng(0)
    values = np.concatenate([random.normal(size=500) * 1e300, random.integers(-2, 3, 500), [-0.0]])
    sample = spool.Sample(spool.Spool(), special=[2], room=room)
    for piece in np.array_split(random.permutation([*values, np.nan, np.inf, -np.inf]), 37):
        sample.add(piece)
    found = sample.order_statistics(lambda size: range(1, size + 1))
    sample.spool.close()
    ordered = sorted(v for v in values if v != 2)
    assert found.size == len(ordered)
    assert found.at == {r: (ordered[r - 1], ordered.count(ordered[r - 1])) for r in found.at}
