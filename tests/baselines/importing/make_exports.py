"""Writes exports/: made-up loans, what toad and optbinning export for them, and their own PSI.

Run it in an environment with toad 0.1.7 and optbinning 1.0.0. The tests need neither.
"""

import json
from pathlib import Path

import numpy as np
import optbinning
import pandas as pd
import toad
from optbinning.scorecard import ScorecardMonitoring
from sklearn.linear_model import LogisticRegression

FOLDER = Path(__file__).parent / "exports"
FEATURES = ["age", "ratio", "city", "income"]


def loans(random, rows, shift):
    cities = np.array(["Lyon", "Oslo", "NA", "other", "Quito, EC"], dtype=object)
    frame = pd.DataFrame(
        {
            # Whole numbers, so that rows sit on toad's edges.
            "age": random.integers(18, 60 + 9 * shift, rows).astype(float),
            "ratio": random.normal(0.3 + 0.04 * shift, 0.1, rows).round(4),
            "city": pd.Series(random.choice(cities, rows, p=_shares(shift)), dtype=object),
            "income": random.integers(10 + 8 * shift, 120, rows).astype(float),
        }
    )
    risk = (35 - frame.age) / 12 + 8 * (frame.ratio - 0.3) + (60 - frame.income) / 40
    risk += frame.city.map(dict(zip(cities, [-1, -0.9, 0, 1, 1.1], strict=True))).astype(float)
    frame["bad"] = (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int)
    frame.loc[random.random(rows) < 0.06 + 0.06 * shift, "age"] = np.nan
    frame.loc[random.random(rows) < 0.08, "city"] = np.nan
    frame.loc[random.random(rows) < 0.05, "ratio"] = -9
    frame.loc[random.random(rows) < 0.04 + 0.03 * shift, "ratio"] = -8
    return frame


def _shares(shift):
    return [0.3, 0.2, 0.1, 0.2, 0.2] if shift else [0.2] * 5


def from_toad(train, later):
    figures = {}
    x, y = train[FEATURES], train.bad
    for name, separate in (("toad_combiner", False), ("toad_combiner_nan_apart", True)):
        combiner = toad.transform.Combiner()
        combiner.fit(x, y, method="chi", n_bins=4, min_samples=0.08, empty_separate=separate)
        (FOLDER / f"{name}.json").write_text(json.dumps(combiner.export()))
        figures[name] = toad.metrics.PSI(later[FEATURES], x, combiner=combiner).to_dict()
    (FOLDER / "toad_labels.json").write_text(json.dumps(combiner.export(format=True)))
    woe = toad.transform.WOETransformer()
    card = toad.ScoreCard(combiner=combiner, transer=woe)
    card.fit(woe.fit_transform(combiner.transform(x), y), y)
    card.export(to_json=str(FOLDER / "toad_card.json"))
    card.export(to_csv=str(FOLDER / "toad_card.csv"))
    figures["toad_score_shift"] = card.predict(later[FEATURES]).mean() - card.predict(x).mean()
    return figures


def from_optbinning(train, later):
    x, y = train[FEATURES], train.bad
    process = optbinning.BinningProcess(
        FEATURES, max_n_bins=4, binning_fit_params={"ratio": {"special_codes": [-9, -8]}}
    )
    scaling = {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}}
    card = optbinning.Scorecard(process, LogisticRegression(), **scaling).fit(x, y)
    card.table("detailed").to_csv(FOLDER / "optbinning_card.csv")
    monitoring = ScorecardMonitoring(card, psi_method="quantile", psi_n_bins=5, show_digits=8)
    monitoring.fit(later[FEATURES], later.bad, x, y)
    monitoring.psi_table().to_csv(FOLDER / "optbinning_psi_table.csv")
    by_variable = monitoring.psi_variable_table(style="summary")
    figures = {
        "optbinning_monitoring": dict(zip(by_variable.Variable, by_variable.PSI, strict=True)),
        "optbinning_score": monitoring.psi_table().PSI["Totals"],
    }
    train["score"], later["score"] = card.score(x), card.score(later[FEATURES])

    fitted = {name: card.binning_process_.get_binned_variable(name) for name in FEATURES}
    groups = [["Lyon", "Oslo"], ["NA"], ["other", "Quito, EC"]]
    binary, continuous = optbinning.OptimalBinning, optbinning.ContinuousOptimalBinning
    fitted |= {
        "named_codes": binary("ratio", special_codes={"new": -9, "thin": [-8]}).fit(x.ratio, y),
        "user_groups": binary("city", "categorical", user_splits=groups).fit(x.city, y),
        "rare_together": binary("city", "categorical", cat_cutoff=0.195).fit(x.city, y),
        "continuous": continuous("age", max_n_bins=4).fit(x.age, train.score),
    }
    for name, binning in fitted.items():
        if name != "user_groups":  # It fails to write those as JSON.
            binning.to_json(str(FOLDER / f"optbinning_{name}.json"))
        binning.binning_table.build(show_digits=8).to_csv(FOLDER / f"optbinning_{name}.csv")
        # Its own bin of each row, with missing values and special codes in their own.
        sides = (binning.transform(rows[binning.name], metric="bins") for rows in (later, train))
        figures[f"optbinning_{name}"] = {binning.name: toad.metrics.PSI(*sides)}
    return figures


if __name__ == "__main__":
    random = np.random.default_rng(7)
    train, later = loans(random, 600, 0), loans(random, 400, 1)
    figures = from_toad(train, later) | from_optbinning(train, later)
    (FOLDER / "figures.json").write_text(json.dumps(figures, indent=1) + "\n")
    both = pd.concat([train.assign(day="2024-01-15"), later.assign(day="2024-02-15")])
    both.drop(columns="bad").to_csv(FOLDER / "loans.csv", index=False)
