"""Options that settle what a file leaves in doubt."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from psi_tasks.config.source import FileOptions

# Lists, because `psi compare` takes each once for both files, or once for each.
Encoding = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Such as gbk or utf-16. Default: UTF-8.")
]
Delimiter = Annotated[
    list[str] | None, typer.Option(metavar="CHAR", help="Default: comma, semicolon, tab or bar.")
]
Decimal = Annotated[
    list[str] | None, typer.Option(metavar=".|,", help="The decimal mark, if 1.234 is in doubt.")
]
DateFormat = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FORM", help="Such as %d/%m/%Y; or excel, epoch_seconds, epoch_millis, sas."
    ),
]
Sheet = Annotated[list[str] | None, typer.Option(metavar="NAME", help="A workbook's sheet.")]
HeaderRow = Annotated[
    list[int] | None, typer.Option(metavar="N", help="The line that names the columns.")
]
Missing = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="Text that means missing, such as '?'. Repeat it for more."),
]


def for_files(
    count: int, missing: Sequence[str] | None = None, **given: Sequence[object] | None
) -> list["FileOptions"]:
    """The options of each of `count` files. All of `missing` applies to each."""
    from psi_tasks.config.source import FileOptions
    from psi_tasks.config.strict import build
    from psi_tasks.core.errors import ConfigError

    chosen = {name: values for name, values in given.items() if values}
    for name, values in chosen.items():
        if len(values) > count:
            raise ConfigError(
                f"--{name.replace('_', '-')} is given more often than there are files."
            )
    shared = {"missing": missing} if missing else {}
    return [
        build(FileOptions, {name: v[i % len(v)] for name, v in chosen.items()} | shared, "option")
        for i in range(count)
    ]
