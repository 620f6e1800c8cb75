"""Tests of the notebook's modules. .ci/notebook runs them, and the notebook itself."""

import json
import tempfile
import unittest
from pathlib import Path

import analysis
import pandas as pd
import present
from results_file import Json, ResultsError, load


def record(fuzzers: int, rates: list[int], warning: str = "") -> Json:
    leaf = {
        "execs_per_sec": sum(rates) / len(rates),
        "execs_total": sum(rates),
        "fuzzers_used": fuzzers,
        "handoff": "futex",
        "workload": "w1",
        "runs": [{"execs": rate, "seconds": 1} for rate in rates],
        "warnings": [{"code": warning, "message": "why"}] if warning else [],
    }
    return {
        "schema": 1,
        "id": f"{fuzzers}-{rates}",
        "config": {"engine": "builtin"},
        "hardware": {"cpu_model": "Tëst CPU", "cpu_threads": 4},
        "targets": {"t": {"multicore": leaf, "singlecore": None}},
    }


def read(content: str | bytes) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "r.jsonl")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path)


def lines(*records: Json) -> str:
    return "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records)


RECORDS = [record(1, [90, 100, 110]), record(2, [190, 210])]
CLEAN = lines(*RECORDS)


class Reading(unittest.TestCase):
    def test_every_form_reads_like_the_clean_file(self) -> None:
        forms: dict[str, str | bytes] = {
            "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
            "UTF-16": CLEAN.encode("utf-16"),
            "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
            "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
            "run together": CLEAN.replace("\n", ""),
            "pretty": "\n".join(json.dumps(r, indent=2) for r in RECORDS),
            "slurped": json.dumps(RECORDS, indent=2),
            "whole floats": CLEAN.replace('"cpu_threads": 4', '"cpu_threads": 4.0'),
            "joined to itself": CLEAN + "\ufeff" + CLEAN,
        }
        for name, content in forms.items():
            with self.subTest(name):
                pd.testing.assert_frame_equal(read(content), read(CLEAN))

    def test_damage_is_named_with_its_line(self) -> None:
        faults = {
            CLEAN + CLEAN[:40]: ":3: damaged record",
            CLEAN + "<<<<<<< HEAD\n": ":3: git conflict",
            CLEAN + '{"schema": 2}': ":3: .*schema 2 is newer",
            CLEAN + "{}": ":3: the record has no 'targets'",
            CLEAN + '{"x": NaN}': ":3: .*NaN is not a number",
            CLEAN + "7": ":3: bad record",
            "\n": "holds no measurements",
        }
        for content, message in faults.items():
            with self.subTest(message), self.assertRaisesRegex(ResultsError, message):
                read(content)

    def test_the_early_leaf_is_a_workload_of_its_own(self) -> None:
        leaf = {"afl_execs_per_sec": 5.5, "afl_execs_total": 55, "fuzzers_used": 1}
        row = read(lines({"targets": {"test-instr": {"singlecore": leaf}}})).iloc[0]
        self.assertEqual(
            list(row[[*analysis.SERIES, "execs_per_sec"]]),
            ["afl++", "test-instr", "fork", "afl-script-one-round", 5.5],
        )


class Scores(unittest.TestCase):
    def test_the_interval_is_students(self) -> None:
        # The table value of t for 2 degrees of freedom is 4.303, and 4.303 * 10 / √3 is 24.8.
        score = analysis.pool(read(CLEAN)).iloc[0]
        self.assertEqual(present.rate(score), "100 execs/s ± 24.8% (95% CI, 3 runs)")

    def test_a_disturbed_repeat_is_not_pooled(self) -> None:
        repeats = lines(record(1, [100]), record(1, [10], "contended"), record(1, [80]))
        score = analysis.pool(read(repeats)).iloc[0]
        self.assertEqual((score["execs_per_sec"], score["runs"]), (90, 2))
        self.assertFalse(score["disturbed"])

    def test_a_curve_counts_the_points_that_it_leaves_out(self) -> None:
        sweep = lines(*RECORDS, record(3, [900], "inflated"))
        (curve,) = analysis.curves(analysis.pool(read(sweep)))
        self.assertEqual((curve.peak["fuzzers"], curve.left_out), (2, 1))

    def test_a_ratio_within_the_noise_says_so(self) -> None:
        one, two = analysis.rows(analysis.pool(read(CLEAN)))
        self.assertEqual(
            present.ratio(two, one), "2.00 times as fast (the intervals overlap)"
        )
