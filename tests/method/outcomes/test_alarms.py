"""A short, seeded run of the simulation in benchmarks/."""

from benchmarks.outcome_alarms import flagged


def test_healthy_cohorts_are_rarely_flagged_though_the_usual_rules_flag_many():
    found = flagged(50, count=150)
    assert found.status <= 0.02
    assert found.gini_rule > 0.15 and found.jeffreys_rule > 0.3


def test_ten_segments_add_few_alarms():
    found = flagged(1000, count=40, segments=10)
    assert found.status <= 1 / 40
    assert found.jeffreys_rule > 0.9


def test_a_fall_in_gini_at_200_bads_is_caught():
    assert flagged(200, count=60, gini=0.3).status >= 0.95
