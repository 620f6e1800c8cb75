"""Print, as JSON, what pyarrow finds in each exported file of a folder."""

import json
import sys
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, ipc, parquet


def read(path: Path) -> pa.Table:
    if path.suffix == ".parquet":
        return parquet.read_table(path)
    if path.suffix == ".arrow":
        return ipc.open_file(path).read_all()
    return csv.read_csv(
        path,
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(strings_can_be_null=True),
    )


def describe(table: pa.Table) -> dict[str, object]:
    table.validate(full=True)
    return {
        "types": {field.name: str(field.type) for field in table.schema},
        "rows": table.slice(0, 3).to_pylist(),
        "count": table.num_rows,
        "execs": sum(table["execs_total"].to_pylist()),
    }


if __name__ == "__main__":
    found = {path.name: describe(read(path)) for path in Path(sys.argv[1]).iterdir()}
    json.dump(found, sys.stdout, default=str)
