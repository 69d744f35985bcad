"""Model monitoring by the Population Stability Index."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psi_tasks.api.baselines import load_baseline
    from psi_tasks.api.comparison import Comparison
    from psi_tasks.api.monitors import monitor
    from psi_tasks.api.outcomes import compare_outcomes, outcomes_from_counts
    from psi_tasks.api.samples import compare
    from psi_tasks.core.errors import PsiError
    from psi_tasks.method.drift import critical_value, psi_from_counts

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "PsiError",
    "compare",
    "compare_outcomes",
    "critical_value",
    "load_baseline",
    "monitor",
    "outcomes_from_counts",
    "psi_from_counts",
]

# Loaded on first use, so that `psi --help` and DAG parsing import no numeric library.
_HOMES = {
    "Comparison": "api.comparison",
    "compare": "api.samples",
    "load_baseline": "api.baselines",
    "monitor": "api.monitors",
    "compare_outcomes": "api.outcomes",
    "outcomes_from_counts": "api.outcomes",
    "critical_value": "method.drift",
    "psi_from_counts": "method.drift",
    "PsiError": "core.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
