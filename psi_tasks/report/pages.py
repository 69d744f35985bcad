"""The HTML pages. None asks the network for anything."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from psi_tasks import __version__
from psi_tasks.alerts.health import LEVELS
from psi_tasks.core.findings import Finding
from psi_tasks.core.references import IN_WORDS
from psi_tasks.core.runs import Evaluation
from psi_tasks.core.words import counted, spans
from psi_tasks.report import record
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.payload import MOST_INCIDENTS
from psi_tasks.report.questions.answer import Answer
from psi_tasks.report.survey import Survey
from psi_tasks.report.verdict import Verdict
from psi_tasks.report.wording import MARKS, made_from

#: How many periods the overview shows for each monitor.
_RECENT = 12
#: In a folder of pages: the overview, and the chart library that the others share.
INDEX, LIBRARY = "index.html", "plotly.min.js"


class Summary(NamedTuple):
    """A monitor at a glance. One whose files cannot be read has only a name and a verdict."""

    name: str
    verdict: Verdict
    dossier: Dossier | None = None
    latest: Evaluation | None = None
    answers: Mapping[str, Answer] = {}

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
        statuses = dict.fromkeys(self.dossier.health.overdue, "missing") | self.dossier.statuses
        return [(str(period), status) for period, status in sorted(statuses.items())]


def file_name(monitor: str) -> str:
    return f"{monitor}-report.html"


def chart_library() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def monitor_page(
    summary: Summary,
    survey: Survey,
    data: Mapping[str, Any],
    in_folder: bool = False,
) -> str:
    dossier = summary.dossier
    assert dossier
    return _render(
        "monitor.html.j2",
        written_at=dossier.written_at,
        in_folder=in_folder,
        summary=summary,
        dossier=dossier,
        tally=Counter(dossier.statuses.values()),
        baselines=list(dossier.baselines.values()),
        series_kept=len(survey.kept),
        series_in_all=len(survey.statuses),
        most_incidents=MOST_INCIDENTS,
        silenced=record.silenced,
        other_lengths=sum(r.is_current for r in dossier.revisions) - len(dossier.current),
        data=data,
        chart_library=chart_library,
    )


def overview_page(
    summaries: Iterable[Summary], written_at: datetime, in_folder: bool = False
) -> str:
    ranked = sorted(summaries, key=lambda s: (LEVELS.index(s.verdict.level), s.name))
    return _render(
        "overview.html.j2",
        written_at=written_at,
        in_folder=in_folder,
        summaries=ranked,
        links={s.name: quote(file_name(s.name)) for s in ranked if in_folder and s.dossier},
        levels=Counter(summary.verdict.level for summary in ranked),
        recent=_RECENT,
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
        made_from=made_from,
        against=IN_WORDS,
        index=INDEX,
        library=LIBRARY,
        version=__version__,
    )
