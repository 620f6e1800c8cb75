"""Reads a results file, of bench or of AFL++'s script, into a pandas data frame."""

import codecs
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

NEWEST_SCHEMA = 1
FORK_TARGET = "test-instr"
PERSISTENT_TARGET = "test-instr-persist-shmem"
# From the least tuned to the most, by (afl_persistent_config, afl_system_config).
TUNINGS = {
    (False, False): "none",
    (True, False): "persistent",
    (False, True): "system",
    (True, True): "both",
}
# Warnings that mean a score describes something other than the machine's own speed.
DISTURBING = {"contended", "inflated", "emulated"}

_SEPARATOR = re.compile(r"[\s\ufeff]*")

type Json = dict[str, Any]


class ResultsError(ValueError):
    """A results file that cannot be read. The message names the file, line and cause."""


def chosen_path() -> Path:
    """The file that BENCH_RESULTS names, or else the checkout's own."""
    checkout = Path(__file__).resolve().parent.parent
    name = os.environ.get("BENCH_RESULTS") or "benchmark-results.jsonl"
    # A kernel runs in the notebook's folder, not where the user typed the path.
    return checkout / Path(name).expanduser()


def load(path: Path) -> pd.DataFrame:
    """One row per measurement. A record that the file repeats counts once."""
    rows: list[Json] = []
    seen: set[str] = set()
    for line, record in _records(path):
        try:
            measurements = list(_measurements(record))
            identity = record.get("id") or json.dumps(record, sort_keys=True)
        except KeyError as error:
            raise ResultsError(f"{path}:{line}: the record has no {error}") from None
        except (AttributeError, TypeError, ValueError, ZeroDivisionError) as error:
            raise ResultsError(f"{path}:{line}: bad record: {error}") from None
        if identity not in seen:
            seen.add(identity)
            rows += [{"record": len(seen), **row} for row in measurements]
    if not rows:
        raise ResultsError(f"{path}: holds no measurements; run bench first")
    return pd.DataFrame(rows).astype({"price": float})


def _records(path: Path) -> Iterator[tuple[int, Json]]:
    """Each record with its line, however the records are laid out."""
    text = _decode(path)
    decoder = json.JSONDecoder(parse_constant=_refuse)
    line, counted, position = 1, 0, 0
    while (space := _SEPARATOR.match(text, position)) and space.end() < len(text):
        start = space.end()
        line, counted = line + text.count("\n", counted, start), start
        if text.startswith(("<<<<<<<", "=======", ">>>>>>>"), start):
            raise ResultsError(f"{path}:{line}: git conflict marker; run bench merge")
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise ResultsError(f"{path}:{line}: damaged record: {error}") from None
        for record in value if isinstance(value, list) else [value]:
            yield line, record


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")


def _decode(path: Path) -> str:
    data = path.read_bytes()
    encoding = json.detect_encoding(data)
    try:
        return codecs.decode(data, encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ResultsError(f"{path}:{line}: not {encoding} text") from None


def _measurements(record: Json) -> Iterator[Json]:
    if (schema := record.get("schema") or 0) > NEWEST_SCHEMA:
        raise ValueError(f"schema {schema} is newer than this notebook")
    config = record.get("config") or {}
    hardware = record.get("hardware") or {}
    scripts = (
        bool(config.get("afl_persistent_config")),
        bool(config.get("afl_system_config")),
    )
    shared = {
        "machine": _machine(hardware),
        "threads": int(hardware.get("cpu_threads") or 0),
        "tuning": TUNINGS[scripts],
        "label": config.get("label") or "",
        "engine": config.get("engine") or "afl++",
        "compiler": config.get("compiler") or "",
        "afl_version": config.get("afl_version") or "",
        "price": float(config.get("price_usd_per_hour") or 0) or None,
        "swept": bool(config.get("sweep")),
    }
    for target, modes in sorted(record["targets"].items()):
        for mode, leaf in sorted((modes or {}).items(), reverse=True):
            if leaf is not None:
                yield {**shared, "target": target, "mode": mode, **_score(target, leaf)}


def _machine(hardware: Json) -> str:
    """Names a machine as bench does, by as much of its identity as a record holds."""
    threads = int(hardware.get("cpu_threads") or 0)
    name = f"{hardware.get('cpu_model') or 'Unknown CPU'}, {threads} thread"
    name += "" if threads == 1 else "s"
    if (usable := int(hardware.get("cpus_usable") or threads)) != threads:
        name += f" ({usable} usable)"
    if instance := hardware.get("instance_type"):
        name += f", {instance}"
    return name


def _score(target: str, leaf: Json) -> Json:
    # Early versions of AFL++'s script did other work, and stored it under other keys.
    early = "execs_per_sec" not in leaf and "afl_execs_per_sec" in leaf
    prefix = "afl_" if early else ""
    warnings = {w["code"]: w["message"] for w in leaf.get("warnings") or []}
    afl_handoff = "fork" if target == FORK_TARGET else "signal"
    afl_workload = "afl-script-one-round" if early else "afl-script"
    return {
        "handoff": leaf.get("handoff") or afl_handoff,
        "workload": leaf.get("workload") or afl_workload,
        "fuzzers": int(leaf["fuzzers_used"]),
        "cpus": len(set(leaf.get("cpus") or [])),
        "execs_per_sec": float(leaf[prefix + "execs_per_sec"]),
        "execs_total": int(leaf[prefix + "execs_total"]),
        "rates": [run["execs"] / run["seconds"] for run in leaf.get("runs") or []],
        "warnings": warnings,
        "disturbed": not DISTURBING.isdisjoint(warnings),
    }
