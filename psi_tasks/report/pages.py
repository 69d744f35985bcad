"""The HTML pages. Each is one file that asks the network for nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from psi_tasks import __version__
from psi_tasks.alerts.health import LEVELS
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.findings import Finding
from psi_tasks.core.runs import Evaluation
from psi_tasks.core.words import counted, spans
from psi_tasks.method.results import Reading
from psi_tasks.report.dossier import Dossier, Survey
from psi_tasks.report.payload import MOST_INCIDENTS, payload
from psi_tasks.report.verdict import MARKS, Verdict

#: How many periods the overview shows for each monitor.
_RECENT = 12


class Summary(NamedTuple):
    """A monitor at a glance. One whose files cannot be read has only a name and a verdict."""

    name: str
    verdict: Verdict
    dossier: Dossier | None = None
    latest: Evaluation | None = None

    @property
    def whole(self) -> list[Finding]:
        return [f for f in self.latest.findings if not f.segment] if self.latest else []

    @property
    def score(self) -> Finding | None:
        name = self.dossier and self.dossier.monitor.score
        return next((f for f in self.whole if f.feature == name), None)

    @property
    def flagged(self) -> int:
        return sum(f.is_news for f in self.whole)

    @property
    def history(self) -> list[tuple[str, str]]:
        """Each period and its status, overdue ones included."""
        if not self.dossier:
            return []
        stored = {r.run.period: r.run.status for r in self.dossier.current}
        periods = [*self.dossier.periods, *self.dossier.health.overdue]
        return [(str(period), stored.get(period, "missing")) for period in periods]


def monitor_page(
    summary: Summary, survey: Survey, baselines: Sequence[Baseline], readings: Iterable[Reading]
) -> str:
    from plotly.offline import get_plotlyjs

    dossier = summary.dossier
    assert dossier
    return _render(
        "monitor.html.j2",
        written_at=dossier.written_at,
        summary=summary,
        dossier=dossier,
        tally=Counter(r.run.status for r in dossier.current),
        baselines=baselines,
        series_kept=len(survey.kept),
        series_in_all=sum(survey.sizes.values()),
        most_incidents=MOST_INCIDENTS,
        other_lengths=sum(r.is_current for r in dossier.revisions) - len(dossier.current),
        data=payload(dossier, survey, readings),
        plotly=get_plotlyjs() if summary.latest else "",
    )


def overview_page(summaries: Iterable[Summary], written_at: datetime) -> str:
    ranked = sorted(summaries, key=lambda s: (LEVELS.index(s.verdict.level), s.name))
    levels = Counter(summary.verdict.level for summary in ranked)
    return _render(
        "overview.html.j2", written_at=written_at, summaries=ranked, levels=levels, recent=_RECENT
    )


def _render(template: str, **values: object) -> str:
    assets = Path(__file__).parent / "assets"
    environment = Environment(
        loader=FileSystemLoader(assets),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # `tojson` also escapes <, > and &, so no name can end the script element that holds it.
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template(template).render(
        values,
        asset=lambda name: (assets / name).read_text("utf-8"),
        counted=counted,
        spans=spans,
        marks=MARKS,
        version=__version__,
    )
