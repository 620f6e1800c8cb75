"""Turns measurements into scores, curves and ratios, by the same rules as bench."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.stats import t as student_t  # type: ignore[import-untyped]

SETUP = ["machine", "tuning", "label"]
# Only scores of one series may be ranked together.
SERIES = ["engine", "target", "handoff", "workload"]
NEAR_PEAK = 0.95
COLLAPSED = 0.8

# A row of the frame that pool returns.
type Score = pd.Series[Any]


def groups(frame: pd.DataFrame, keys: list[str]) -> Iterator[pd.DataFrame]:
    """The rows that agree on keys, in order of first appearance."""
    return (group for _, group in frame.groupby(keys, sort=False))


def rows(frame: pd.DataFrame) -> list[Score]:
    return [row for _, row in frame.iterrows()]


def pool(measurements: pd.DataFrame) -> pd.DataFrame:
    """One score per setup, series, mode and number of fuzzers, with its 95% t interval."""
    keys = [*SETUP, *SERIES, "mode", "fuzzers"]
    return pd.DataFrame([_pooled(g, keys) for g in groups(measurements, keys)])


def _pooled(repeats: pd.DataFrame, keys: list[str]) -> dict[str, Any]:
    swept = repeats["swept"].any()
    # Fuzzers that --cpus squeezed together are not a repeat of fuzzers with more room.
    repeats = repeats[repeats["cpus"].isin([0, repeats["cpus"].max()])]
    if not repeats["disturbed"].all():
        repeats = repeats[~repeats["disturbed"]]
    has_runs = all(repeats["rates"])
    rates = [rate for runs in repeats["rates"] for rate in runs] if has_runs else []
    margin = math.nan
    if len(rates) > 1:
        standard_error = statistics.stdev(rates) / math.sqrt(len(rates))
        margin = student_t.ppf(0.975, len(rates) - 1) * standard_error
    facts = ["threads", "compiler", "afl_version"]
    prices = repeats["price"].dropna()
    return {
        **{key: repeats[key].iloc[-1] for key in [*keys, *facts]},
        "execs_per_sec": statistics.fmean(rates or repeats["execs_per_sec"]),
        "margin": margin,
        "runs": len(rates),
        "price": prices.iloc[-1] if len(prices) else math.nan,
        "warnings": ", ".join(sorted({c for w in repeats["warnings"] for c in w})),
        "disturbed": repeats["disturbed"].any(),
        "swept": swept,
    }


def fewest_fuzzers_in_common(scores: pd.DataFrame, varying: str) -> pd.DataFrame:
    """The scores at the mode and number of fuzzers where most values of varying were measured."""
    ordered = scores.sort_values(["fuzzers", "mode"], ascending=[True, False])
    return max(groups(ordered, ["mode", "fuzzers"]), key=lambda g: g[varying].nunique())


def best_shared_point(scores: pd.DataFrame) -> pd.DataFrame:
    """The scores at the number of fuzzers that most setups share and, of those, where any did best."""

    def merit(alike: pd.DataFrame) -> tuple[int, bool, float]:
        fits = (alike["fuzzers"] <= alike["threads"]).all()
        return len(alike), bool(fits), alike["execs_per_sec"].max()

    return max(groups(scores, ["fuzzers"]), key=merit)


@dataclass(frozen=True)
class Curve:
    """Total throughput against the number of fuzzers, for one setup and series."""

    points: pd.DataFrame
    # How many numbers of fuzzers have only disturbed scores, and so no point.
    left_out: int

    @property
    def peak(self) -> Score:
        return self.points.iloc[int(self.points["execs_per_sec"].argmax())]

    @property
    def recommended(self) -> Score:
        """The fewest fuzzers within 5% of the peak."""
        enough = NEAR_PEAK * self.peak["execs_per_sec"]
        return next(p for p in rows(self.points) if p["execs_per_sec"] >= enough)

    @property
    def last(self) -> Score:
        return self.points.iloc[-1]

    @property
    def collapses(self) -> bool:
        return bool(self.last["execs_per_sec"] < COLLAPSED * self.peak["execs_per_sec"])


def curves(pooled: pd.DataFrame) -> list[Curve]:
    multicore = pooled[pooled["mode"] == "multicore"]
    return [
        Curve(g[~g["disturbed"]].sort_values("fuzzers"), int(g["disturbed"].sum()))
        for g in groups(multicore, SETUP + SERIES)
        if (len(g) > 1 or g["swept"].any()) and not g["disturbed"].all()
    ]
