"""Words and plots for the notebook. Text from a results file is always shown as text."""

import html
import math
import textwrap
from collections.abc import Sequence

import matplotlib.pyplot as plt
from analysis import Curve, Score
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

BLUE, GREEN, PINK, GREY = "#3461e0", "#0b7a55", "#b8337f", "#596174"

plt.rcParams.update(
    {
        "axes.axisbelow": True,
        "axes.edgecolor": "#c5cad6",
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 10,
        "figure.constrained_layout.use": True,
        "font.size": 9,
        "grid.color": "#e1e4ec",
        "legend.frameon": False,
        "text.parse_math": False,
    }
)


def say(conclusions: Sequence[str], otherwise: str = "") -> None:
    """Lists conclusions, or says why there are none."""
    items = "".join(f"<li>{html.escape(text)}</li>" for text in conclusions)
    body = f"<ul>{items}</ul>" if items else f"<i>{html.escape(otherwise)}</i>"
    # The classes keep JupyterLab and nbconvert from typesetting text between dollar signs.
    markup = f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
    text = "\n".join(conclusions) or otherwise
    display({"text/html": markup, "text/plain": text}, raw=True)  # type: ignore[no-untyped-call]


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def tuning(score: Score) -> str:
    label = f", label {score['label']}" if score["label"] else ""
    return f"tuning {score['tuning']}{label}"


def setup(score: Score) -> str:
    return f"{score['machine']} ({tuning(score)})"


def series(score: Score) -> str:
    return "{target} ({engine}, {handoff}, {workload})".format_map(score)


def uncertainty(score: Score) -> str:
    runs = count(score["runs"], "run") if score["runs"] else "no runs stored"
    warned = f"; warning: {score['warnings']}" if score["warnings"] else ""
    if math.isnan(score["margin"]) or not score["execs_per_sec"]:
        return f"({runs}, no interval{warned})"
    return f"± {score['margin'] / score['execs_per_sec']:.1%} (95% CI, {runs}{warned})"


def rate(score: Score) -> str:
    return f"{score['execs_per_sec']:,.0f} execs/s {uncertainty(score)}"


def ratio(score: Score, baseline: Score) -> str:
    """How many times as fast score is, with a caveat where the runs do not bear it out."""
    if not baseline["execs_per_sec"]:
        return "beyond comparison with a score of 0"
    text = f"{score['execs_per_sec'] / baseline['execs_per_sec']:,.2f} times as fast"
    margins = score["margin"] + baseline["margin"]
    if math.isnan(margins):
        return text + " (untested)"
    if abs(score["execs_per_sec"] - baseline["execs_per_sec"]) <= margins:
        return text + " (the intervals overlap)"
    return text


def _wrap(text: str, width: int) -> str:
    return textwrap.fill(text, width, break_on_hyphens=False)


def plot_bars(
    title: str, bars: Sequence[tuple[str, Score]], per_dollar: bool = False
) -> None:
    """Draws named scores from zero, with their 95% intervals."""
    _, axes = plt.subplots(figsize=(10, 1.1 + 0.36 * len(bars)))
    for row, (_, score) in enumerate(bars):
        scale = 3600 / score["price"] if per_dollar else 1
        value = score["execs_per_sec"] * scale
        margin = 0 if math.isnan(score["margin"]) else score["margin"] * scale
        axes.barh(row, value, 0.6, xerr=margin, color="#7b9bf2")
        note = f"  {value:,.0f} {uncertainty(score)}"
        axes.text(value + margin, row, note, va="center", fontsize=8, color=GREY)
    axes.set_yticks(range(len(bars)), [_wrap(name, 48) for name, _ in bars])
    axes.invert_yaxis()
    axes.set_xlim(0, axes.get_xlim()[1] * 1.6)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlabel("execs per dollar" if per_dollar else "execs/s")
    axes.set_title(_wrap(title, 90))
    plt.show()


def plot_curves(curves: Sequence[Curve]) -> None:
    """Draws each curve on axes of its own, as they may be of different series."""
    for first in range(0, len(curves), 2):
        pair = curves[first : first + 2]
        figure = plt.figure(figsize=(5.5 * len(pair), 3.8))
        for column, curve in enumerate(pair, 1):
            _plot_curve(figure.add_subplot(1, len(pair), column), curve)
        handles, names = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, names, loc="outside lower center", ncols=4)
        plt.show()


def _plot_curve(axes: Axes, curve: Curve) -> None:
    points, first = curve.points, curve.points.iloc[0]
    fuzzers, totals = points["fuzzers"], points["execs_per_sec"]
    measured = "mean, 95% CI" if points["margin"].notna().any() else "measured"
    axes.errorbar(
        fuzzers, totals, points["margin"], fmt=".-", ms=4, color=BLUE, label=measured
    )
    ideal = (first["fuzzers"], first["execs_per_sec"])
    axes.axline((0, 0), ideal, color=GREY, ls="--", lw=1, label="ideal")
    place = ["fuzzers", "execs_per_sec"]
    axes.plot(*curve.peak[place], "o", color=PINK, zorder=3, label="peak")
    axes.plot(
        *curve.recommended[place],
        "o",
        ms=12,
        mew=2,
        mfc="none",
        color=GREEN,
        label="recommended",
    )
    top = (totals + points["margin"].fillna(0)).max()
    axes.set(xlim=(0, None), ylim=(0, top * 1.15), xlabel="fuzzers", ylabel="execs/s")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(axis="y")
    title = [_wrap(line, 72) for line in (setup(first), series(first))]
    axes.set_title("\n".join(title), fontsize=8.5)
