"""Feather and SAS files, written out as Parquet, and JSON Lines as CSV, a batch at a time."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from psi_tasks.config.source import FileOptions, how_to_set
from psi_tasks.core.errors import ConfigError, PsiError, cause, source_cause
from psi_tasks.sources.dialects import quoted
from psi_tasks.sources.duck import connect
from psi_tasks.sources.files.paths import FEATHER, literal

_CELLS_PER_BATCH = 2_000_000


def as_parquet(path: Path, options: FileOptions, folder: Path) -> Path:
    """The copy lies under `folder`, in the same folders as the file, as some are columns."""
    copy = folder.joinpath(*(part for part in path.parent.parts[1:] if "=" in part[1:]), path.name)
    copy.parent.mkdir(parents=True, exist_ok=True)
    is_feather = path.suffix.lower() in FEATHER
    try:
        with closing(_feather(path) if is_feather else _sas(path, options)) as tables:
            first = next(tables)
            with pq.ParquetWriter(copy, first.schema, compression="none") as writer:
                writer.write(first)
                for table in tables:
                    writer.write(table)
    except UnicodeError:
        remedy = f"Name its encoding, such as gbk or cp1252: {how_to_set('encoding')}"
        raise ConfigError(f"The text in {path} cannot be read. {remedy}.") from None
    except Exception as error:  # pandas raises anything at a damaged file.
        kind = "Feather" if is_feather else "a SAS data set"
        raise PsiError(f"Cannot read {path} as {kind}: {cause(error)}.") from None
    return copy


def _feather(path: Path) -> Generator[pa.Table, None, None]:
    with pa.ipc.open_file(path) as reader:
        yield reader.schema.empty_table()
        yield from map(reader.get_batch, range(reader.num_record_batches))


def _sas(path: Path, options: FileOptions) -> Generator[pa.Table, None, None]:
    import pandas as pd

    encoding = options.encoding if "encoding" in options.model_fields_set else "infer"
    with pd.read_sas(path, format="sas7bdat", encoding=encoding, iterator=True) as reader:
        kinds = dict(zip(reader.column_names, reader.column_types().tolist(), strict=True))
        # A batch in which a column of text is empty would not tell its type.
        texts = {name: "string" for name, kind in kinds.items() if kind == b"s"}
        rows = 0
        while len(frame := reader.read(_CELLS_PER_BATCH // len(kinds))):
            rows += len(frame)
            yield pa.Table.from_pandas(frame.astype(texts), preserve_index=False)
        if not rows or rows != reader.row_count:
            raise ValueError(f"it has {rows:,} of its {reader.row_count:,} rows")


def json_as_csv(path: Path, target: Path) -> None:
    """Every value becomes text, so that dates and numbers are read by the rules for text."""
    source = f"{quoted(literal(path))}, format = 'auto', hive_partitioning = false"
    try:
        with closing(connect(ZoneInfo("UTC"))) as database:
            # All rows are asked, as a key that is mostly left out may first come late.
            keys = database.execute(
                "SELECT name FROM (SELECT unnest(k) AS name, generate_subscripts(k, 1) AS i "
                f"FROM (SELECT DISTINCT json_keys(json) AS k FROM read_json_objects({source}))) "
                "GROUP BY name ORDER BY max(i), name"
            ).fetchall()
            if not keys:
                raise PsiError(f"{path} holds no JSON object. Export it with one on each line.")
            types = ", ".join(f"{quoted(name, chr(34))}: 'VARCHAR'" for (name,) in keys)
            database.execute("SET GLOBAL preserve_insertion_order = true")
            rows = f"SELECT * FROM read_json({source}, records = true, columns = {{{types}}})"
            database.execute(f"COPY ({rows}) TO {quoted(str(target))} (FORMAT csv, HEADER)")
    except duckdb.Error as error:
        raise PsiError(f"Cannot read {path} as JSON Lines: {source_cause(error)}.") from None
