"""The `reference` key, of a monitor or of one feature."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from psi_tasks.config.strict import Strict, build
from psi_tasks.core.references import Reference


class Previous(Strict):
    """A reference that is the sum of the periods just before."""

    previous: int = Field(ge=1, le=100)
    """How many. Closed days are passed over."""


def _one_form(value: object) -> object:
    """Checked here, as a union would list why each of its forms failed."""
    if isinstance(value, dict):
        return build(Previous, value, "its count")
    if not (isinstance(value, Previous) or value in ("baseline", "last_year")):
        raise ValueError("give baseline, last_year, or a number of periods as {previous: 3}")
    return value


WrittenReference = Annotated[
    Literal["baseline", "last_year"] | Previous, BeforeValidator(_one_form)
]


def read(written: WrittenReference) -> Reference:
    if isinstance(written, Previous):
        return Reference("previous", written.previous)
    return Reference(written)


def write(reference: Reference) -> WrittenReference:
    return Previous(previous=reference.periods) if reference.kind == "previous" else reference.kind
