"""Who asked for the rows, so that a message names only the options that they have."""

from dataclasses import dataclass, replace

from psi_tasks.core.errors import shape


@dataclass(frozen=True)
class Caller:
    #: How to give a column another type.
    convert: str
    #: How to count a column as categories.
    categorical: str
    #: How to say that some text means missing.
    missing: str
    #: Whether findings are neither stored nor sent, and so may quote a cell.
    quotes: bool = False

    def text_in_numbers(self, name: str, text: str) -> str:
        held = f"the text {text[:40]!r}" if self.quotes else f"text, such as {shape(text)}"
        return (
            f"Column {name!r} is numeric but holds {held}. If that means missing, {self.missing}. "
            f"Otherwise correct the data, or {self.categorical}."
        )


ON_DATABASE = Caller("Cast it in a `query`", "set `type: categorical`", "make it NULL in a `query`")
ON_FILES = replace(
    ON_DATABASE, convert="Convert it in the file", missing="list it in `source.missing`"
)
COMPARING_FILES = Caller(ON_FILES.convert, "pass --categorical", "pass it as --missing", True)
COMPARING_FRAMES = Caller(
    "Convert it first", "give the feature type='categorical'", "replace it with None", True
)
