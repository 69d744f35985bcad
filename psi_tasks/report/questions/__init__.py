"""A committee's five questions, answered for the report's last result."""

from collections.abc import Mapping

from psi_tasks.alerts.incidents import Condition, Key
from psi_tasks.core.runs import Evaluation
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.questions.answer import Answer
from psi_tasks.report.questions.handling import of_record
from psi_tasks.report.questions.outcomes import of_outcomes
from psi_tasks.report.questions.score import of_inputs, of_score
from psi_tasks.report.questions.segments import of_segments


def answers(
    dossier: Dossier, latest: Evaluation | None, wrong: Mapping[Key, Condition]
) -> dict[str, Answer]:
    """By question. `latest` has the whole population's bins, and `wrong` is what it shows."""
    if latest and latest.run.rows:
        score, inputs = of_score(dossier, latest), of_inputs(dossier, latest)
        segments = of_segments(dossier, latest, wrong)
    else:
        lack = f"{latest.run.period} has no rows" if latest else "there is no result"
        score = inputs = segments = Answer("blind", f"Not known: {lack}.")
    return {
        "Does the model still work?": of_outcomes(dossier),
        "Has the score moved, and which way?": score,
        "Which inputs moved it?": inputs,
        "In which segments, and how large are they?": segments,
        "What did we say and do?": of_record(dossier),
    }
