"""The workbook's rows on a model's outcomes."""

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.outcomes import OutcomeCounts, Scale
from psi_tasks.report.cohorts import gini_interval
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.layout import OUTCOME_COLUMNS

_Rows = Iterator[Sequence[object]]
_of_result = attrgetter(*OUTCOME_COLUMNS)


def outcome_sheets(dossier: Dossier) -> dict[str, _Rows]:
    return {
        "Outcomes": _results(dossier),
        "Outcome bands": (
            (result.period, cohort.revision, cohort.is_current, result.segment, *band)
            for cohort in dossier.cohorts
            for result in cohort.run.results
            for band in result.bands
        ),
        "Outcome counts": _counts(dossier),
        "Vintages": ((p, *point) for p, curve in dossier.vintages.items() for point in curve),
    }


def _results(dossier: Dossier) -> _Rows:
    for cohort in dossier.cohorts:
        run = cohort.run
        for r in run.results:
            yield (
                *(r.period, cohort.revision, cohort.is_current, r.segment, *_of_result(r)),
                *(*gini_interval(r), ", ".join(r.checks), r.explain(), run.matures_on),
                *(run.scanned_at, run.result_digest, fingerprint(run.sql)),
            )


def _counts(dossier: Dossier) -> _Rows:
    for version, baseline in dossier.baselines.items():
        if reference := baseline.outcomes:
            yield from _slots(None, version, reference.scale, reference.counts)
            for run in (c.run for c in dossier.matured if c.run.baseline == version):
                yield from _slots(str(run.period), version, reference.scale, run.counts.counts)


def _slots(
    period: str | None, version: str, scale: Scale, counts: Mapping[str, OutcomeCounts]
) -> _Rows:
    ends = [None, *(cut.value for cut in scale.cuts), None]
    for segment, its in counts.items():
        for slot in scale.safest_first:
            if any(found := (its.goods[slot], its.bads[slot], its.unlabelled[slot])):
                yield period, version, segment, *ends[slot : slot + 2], *found
