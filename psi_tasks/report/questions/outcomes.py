"""Whether the model still works."""

from psi_tasks.report.dossier import Dossier
from psi_tasks.report.questions.answer import Answer


def of_outcomes(dossier: Dossier) -> Answer:
    return Answer(None, "Not measured: this monitor has no outcomes, and PSI cannot tell.")
