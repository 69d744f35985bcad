"""Stored runs are compared by these digests. If one changes, every user's history is restated.

Each is the first release's, and the SHA-256 of the canonical JSON written beside it.
"""

import hashlib
from typing import NamedTuple

from psi_tasks.core import baseline, digests
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.bins import Histogram
from psi_tasks.core.findings import Check, ExpectationResult, Finding
from psi_tasks.core.profile import Profile

RULES = {"significance": 0.01, "features": {"x": {"warn": 0.1}}}
FORMAT_1 = {
    "format": 1,
    "monitor": "m",
    "version": "v1",
    "provenance": {
        "created_at": "2026-01-01T00:00:00+00:00",
        "author": "risk",
        "reason": "",
        "product_version": "0.1.0",
        "source": "scores",
        "first_period": None,
        "last_period": None,
    },
    "rows": 3,
    "period_rows": {},
    "features": {
        "x": {"type": "numeric", "closed": "right", "edges": [0.1], "limits": [0.0, 1.0]}
        | {"beyond_limits": [0, 1], "counts": [1, 1, 1]},
        "c": {"type": "categorical", "categories": ["男"], "counts": [2, 1, 0]},
    },
    "segment_columns": ["s"],
    "segments": {"s=a": {"x": "1 1 1 | 0 1", "c": "2 1 0 | 0 0"}},
}


def sha(text):
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def test_a_baseline_keeps_its_digest_whatever_the_current_format(monkeypatch):
    monkeypatch.setattr(baseline, "FORMAT", 99)
    digest = Baseline.from_document(FORMAT_1).digest
    assert digest == "sha256:d424aedacd94c65fbc76ad2e0a89d187da9398c9c8e9622d40df05e007a58b8a"


def test_a_later_rule_counts_only_once_it_is_set(monkeypatch):
    monkeypatch.setitem(digests.LATER_RULES, "new", 3)
    monkeypatch.setitem(digests.LATER_FEATURE_RULES, "newer", None)
    today = digests.with_later_rules(RULES)
    assert (today["new"], today["features"]["x"]["newer"]) == (3, None)
    before = sha('{"features":{"x":{"warn":0.1}},"significance":0.01}')
    assert digests.rules_digest(RULES) == digests.rules_digest(today) == before
    assert digests.rules_digest(today | {"new": 4}) != before


def test_the_scope_digest():
    assert digests.scope_digest({"rows": ["t"]}, "b", ["y", "x"], ["s"]) == sha(
        '{"baseline":"b","features":["x","y"],"rows":["t"],"segments":["s"]}'
    )


class GrownHistogram(NamedTuple):
    above: int
    total: float
    rows: int
    counts: tuple
    below: int


def test_the_result_digest_ignores_new_fields_and_checks_that_pass():
    checks = (Check("volume", "few"), Check("a new check", "noise", failed=False))
    finding = Finding("", "x", "warn", 3, 3, 0.1, 0.25, checks=checks)
    rule = ExpectationResult("rule", critical=True, passed=False, detail="why")
    for histogram in (Histogram(3, (1, 2), 0, 1), GrownHistogram(1, 9.5, 3, (1, 2), 0)):
        profile = Profile({"": 3}, {"": {"x": histogram}})
        assert digests.result_digest("b", profile, [finding], [rule]) == sha(
            '{"baseline":"b","counts":{"":{"x":[3,[1,2],0,1]}},'
            '"expectations":[["rule",true,false,"why"]],"verdicts":[["","x","warn",["volume"]]]}'
        )
