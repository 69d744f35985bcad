"""The pure rules."""

from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from psi_tasks.alerts.incidents import Condition, Incident, Key, Patience, moves
from psi_tasks.alerts.observing import observe
from psi_tasks.alerts.silences import Silence
from psi_tasks.alerts.telling import Told, tell
from psi_tasks.core.findings import Check, ExpectationResult, Finding
from psi_tasks.core.periods import Period

FEBRUARY = Period.named("2025-02")
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def finding(feature="score", segment="", **changes):
    calm = {"status": "ok", "rows": 100, "psi": 0.01, "band": "stable"}
    return Finding(
        segment, feature, baseline_rows=100, warn_at=0.1, alert_at=0.25, **calm | changes
    )


def breach(*where):
    return finding(*where, status="alert", psi=0.3, band="major", drifted=True)


def incident(key, severity="alert", pages=True):
    return Incident(1, key, Condition(severity, pages, ""), "v1", "2025-01", "2025-01")


def fate(key, findings, outcomes=()):
    seen = observe(findings, outcomes, "score", "v1")
    found = moves([incident(key)], seen, FEBRUARY, FEBRUARY, Patience())
    return [move.reason for move in found if move.key == key]


def paging(findings, outcomes=(), score="score"):
    wrong = observe(findings, outcomes, score, "v1").wrong
    return {key.feature or key.check for key, condition in wrong.items() if condition.pages}


def test_the_score_pages_and_any_feature_does_when_there_is_no_score():
    findings = [breach("score"), breach("age")]
    assert paging(findings) == {"score"}
    assert paging(findings, score=None) == {"score", "age"}


def test_a_score_that_cannot_be_counted_pages():
    broken = [finding(name, status="error", psi=None, band=None) for name in ("score", "age")]
    assert paging(broken) == {"score"}


def test_only_a_critical_expectation_pages():
    outcomes = [
        ExpectationResult("a", True, False),
        ExpectationResult("b", False, False),
        ExpectationResult("c", True, True),
    ]
    assert paging([finding()], outcomes) == {"expectation:a"}


def test_a_failed_critical_expectation_resolves_no_drift():
    distrusted = finding(checks=(Check("expectations", "failed a"),))
    assert fate(Key("", "score", "psi"), [distrusted], [ExpectationResult("a", True, False)]) == []


def test_an_expectation_resolves_when_it_passes_and_is_superseded_when_removed():
    key = Key("", "", "expectation:a")
    assert fate(key, [finding()], [ExpectationResult("a", True, True)]) == ["resolved"]
    assert fate(key, [finding()]) == ["superseded"]


def test_a_check_within_sampling_noise_resolves_nothing():
    unsure = finding(checks=(Check("missing_rate", "", failed=False),))
    assert fate(Key("", "score", "missing_rate"), [unsure]) == []


def test_the_incidents_of_a_retired_segment_column_are_superseded():
    for key in (Key("channel=web", "score", "psi"), Key("channel=web", "", "absent_segment")):
        assert fate(key, [finding(), finding("score", "channel=web")]) == ["resolved"]
        assert fate(key, [finding()]) == ["superseded"]


def test_a_segment_column_that_cannot_be_counted_resolves_none_of_its_incidents():
    findings = [finding(), finding("score", "channel=*", status="error", psi=None, band=None)]
    assert fate(Key("channel=web", "score", "psi"), findings) == []
    assert fate(Key("channel=web", "", "absent_segment"), findings) == []


def test_a_segment_pages_only_while_the_whole_population_has_not():
    whole, web = Key("", "score", "psi"), Key("channel=web", "score", "psi")
    both = {web: incident(web), whole: incident(whole)}
    assert tell("page", both, (), {}, [], NOW).news == {whole: "new"}
    assert tell("digest", both, (), {}, [], NOW).news == {whole: "new", web: "new"}
    eased = both | {whole: incident(whole, "warn", pages=False)}
    assert tell("page", eased, (), {whole: Told("alert")}, [], NOW).news == {}
    assert tell("page", eased, (), {}, [], NOW).news == {web: "new"}
    alone = tell("page", {web: incident(web)}, (), {whole: Told("alert")}, [], NOW)
    assert alone.news == {whole: "resolved", web: "new"}


def test_a_silence_ends_at_its_expiry():
    silence, key = Silence(NOW, feature="age"), Key("channel=web", "age", "psi")
    assert silence.covers(key, NOW - timedelta(seconds=1))
    assert not silence.covers(key, NOW)
    assert not silence.covers(key._replace(feature="score"), NOW - timedelta(seconds=1))


STATES = st.dictionaries(
    st.sampled_from([Key("", name, "psi") for name in "abc"]),
    st.tuples(st.sampled_from(["warn", "alert"]), st.booleans()),
)


@given(st.sampled_from(["page", "digest"]), st.lists(st.tuples(STATES, st.booleans()), max_size=8))
def test_a_channel_that_adds_up_its_news_knows_what_is_open(route, history):
    told, believed = {}, set()
    for state, silenced in history:
        open_now = {key: incident(key, *condition) for key, condition in state.items()}
        silences = [Silence(NOW + timedelta(1))] * silenced
        telling = tell(route, open_now, (), told, silences, NOW)
        for key, news in telling.news.items():
            assert (key in believed) == (news != "new")
            assert not silenced or news == "resolved"
            (believed.remove if news == "resolved" else believed.add)(key)
        told = telling.told
        owed = {key for key, (_, pages) in state.items() if pages or route == "digest"}
        assert (set() if silenced else owed) <= believed <= set(state)
        assert not tell(route, open_now, (), told, silences, NOW).news
