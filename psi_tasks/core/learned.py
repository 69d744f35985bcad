"""Learned: the limits that a baseline's own periods would have kept to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from psi_tasks.core.references import BASELINE, Reference


@dataclass(frozen=True)
class Learned:
    """One feature's, or one segment column's."""

    #: What its periods were measured against.
    reference: Reference = BASELINE
    #: By `warn`, `alert` or a check's name. One that is no wider than the default is left out.
    limits: Mapping[str, float] = field(default_factory=dict)

    @property
    def document(self) -> dict[str, Any]:
        reference = {"reference": self.reference.name} if self.reference.moves else {}
        return {**reference, **self.limits}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        limits = {key: value for key, value in document.items() if key != "reference"}
        return cls(Reference.named(document.get("reference", BASELINE.name)), limits)
