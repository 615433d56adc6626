"""The report's charts. Each is None when there is nothing to draw."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from statistics import NormalDist

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgeguard.card import Curve, GanLoss, LossPoint
from ridgeguard.evaluation import Metrics, Trial, det_curve
from ridgeguard.evaluation.run import Scored
from ridgeguard.outputs import MARK
from ridgeguard.report.page import Chart

_LIVE, _SPOOF = "#0072b2", "#d55e00"
_SMALL, _LARGE = (4.4, 2.7), (5.4, 3.7)
_DET_TICKS = (0.1, 1, 5, 20, 50, 80, 95)
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    # Text stays text, which journals ask for and which lets a browser find any script's letters.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": MARK,
}


def det(runs: Mapping[str, Sequence[Trial]]) -> Chart | None:
    curves = {name: curve for name, trials in runs.items() if (curve := det_curve(trials))}
    if not curves:
        return None
    with _axes(_LARGE) as axes:
        lines = [axes.plot(_probit(c.apcer), _probit(c.bpcer))[0] for c in curves.values()]
        ticks, labels = _probit(np.array(_DET_TICKS)), [f"{tick:g}" for tick in _DET_TICKS]
        limits = tuple(_probit(np.array([0.03, 97]), 0.03))
        axes.set(xticks=ticks, xticklabels=labels, yticks=ticks, yticklabels=labels)
        axes.set(xlim=limits, xlabel="Spoofs accepted, worst material (APCER), %")
        axes.set(ylim=limits, ylabel="Live prints called spoof (BPCER), %")
        axes.grid(alpha=0.3)
        axes.legend(lines, _legible(curves), loc="upper right")
        return _chart("DET curves", axes)


def errors_by_threshold(name: str, trials: Sequence[Trial], threshold: float) -> Chart | None:
    if not (curve := det_curve(trials)):
        return None
    low, high = _score_range(trials, threshold)
    places = [low, *curve.thresholds[:-1], high]
    errors = (curve.apcer, _SPOOF, "spoofs accepted"), (curve.bpcer, _LIVE, "live called spoof")
    with _axes(_SMALL) as axes:
        for rates, colour, label in errors:
            axes.step(places, [rates[0], *rates], where="pre", color=colour, label=label)
        axes.axvline(threshold, color="black", linestyle="--", linewidth=1)
        ticks = [0, 1, 5, 10, 25, 50, 100]
        axes.set_yscale("symlog", linthresh=5)
        axes.set(yticks=ticks, yticklabels=ticks, ylim=(-0.4, 110), xlabel="Threshold", ylabel="%")
        axes.grid(axis="y", alpha=0.3)
        _legend_above(axes)
        return _chart(f"Errors at each threshold, {name}", axes)


def histogram(name: str, trials: Sequence[Trial], threshold: float) -> Chart | None:
    if all(trial.score is None for trial in trials):
        return None
    bins = np.linspace(*_score_range(trials, threshold), 41).tolist()
    with _axes(_SMALL) as axes:
        for is_live, label, colour in ((False, "spoof", _SPOOF), (True, "live", _LIVE)):
            own = [t.score for t in trials if t.is_live == is_live and t.score is not None]
            axes.hist(own, bins, histtype="stepfilled", color=colour, alpha=0.6, label=label)
        axes.axvline(threshold, color="black", linestyle="--", linewidth=1)
        axes.set(xlabel="Score", ylabel="Prints")
        axes.locator_params(axis="y", integer=True)
        _legend_above(axes)
        return _chart(f"Scores, {name}", axes)


def materials(runs: Mapping[str, Metrics]) -> Chart | None:
    """Dots, since the interval of a bar of no height would look like a bar."""
    rates = [
        (f"{name}, {material}" if len(runs) > 1 else material, rate)
        for name, metrics in runs.items()
        for material, rate in metrics.rates_by_material.items()
    ]
    if not rates:
        return None
    rows = range(len(rates))
    with _axes((_LARGE[0], 0.8 + 0.22 * len(rates))) as axes:
        axes.hlines(rows, [r.low for _, r in rates], [r.high for _, r in rates], "0.6", "dotted")
        axes.plot([rate.percent for _, rate in rates], rows, "o", color=_SPOOF, markersize=5)
        axes.set_yticks(rows, _legible(f"{name}: {r.count} of {r.total}" for name, r in rates))
        axes.set(xlim=(-3, 103), ylim=(len(rates) - 0.5, -0.5))
        axes.set(xlabel="% accepted (dot), 95% interval (dotted)")
        return _chart("APCER by material", axes)


def heat_map(caption: str, aces: Mapping[str, Mapping[str, float | None]]) -> Chart:
    """`aces` has a row for each model, and in it a figure for each sensor tested."""
    columns = sorted({sensor for row in aces.values() for sensor in row})
    values = np.array([[row.get(sensor) for sensor in columns] for row in aces.values()], float)
    with _axes((_LARGE[0], 1.1 + 0.5 * len(aces))) as axes:
        axes.pcolormesh(values, cmap="OrRd", vmin=0, vmax=50)
        for (row, column), value in np.ndenumerate(values):
            text, colour = "-" if np.isnan(value) else f"{value:.1f}", "w" if value > 32 else "k"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
        tilt = 20 if len(columns) > 4 else 0
        axes.set_xticks(np.arange(len(columns)) + 0.5, _legible(columns), rotation=tilt)
        axes.set_yticks(np.arange(len(aces)) + 0.5, _legible(aces))
        axes.set(xlabel="Sensor in testing", ylim=(len(aces), 0))
        return _chart(caption, axes)


def features(caption: str, scored: Sequence[Scored]) -> Chart | None:
    """The first two principal components of the embeddings."""
    shown = [each for each in scored if each.result.embedding is not None]
    if len(shown) < 3:
        return None
    centred = np.array([each.result.embedding for each in shown])
    centred -= centred.mean(axis=0)
    points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    with _axes(_LARGE) as axes:
        groups = {}
        for index, sensor in enumerate(sorted({each.sample.sensor for each in scored})):
            for is_live, marker in ((True, "o"), (False, "x")):
                own = [e.sample.sensor == sensor and e.sample.is_live is is_live for e in shown]
                x, y = points[own].T
                dots = axes.scatter(x, y, 14, f"C{index}", marker=marker, alpha=0.6, linewidths=0.9)
                groups[f"{sensor}, {'live' if is_live else 'spoof'}"] = dots
        axes.set(xticks=[], yticks=[], xlabel="First component", ylabel="Second component")
        axes.legend(groups.values(), _legible(groups), loc="upper left", bbox_to_anchor=(1, 1))
        return _chart(caption, axes)


def learning_curve(caption: str, curve: Curve) -> Chart | None:
    names = {"loss": "training", "validation_loss": "validation"}
    return _losses(caption, curve.points, names)


def gan_losses(caption: str, losses: Sequence[GanLoss]) -> Chart | None:
    return _losses(caption, losses, {n: n for n in ("generator", "discriminator", "cycle")})


def _losses(
    caption: str, points: Sequence[LossPoint | GanLoss], labels: Mapping[str, str]
) -> Chart | None:
    if not points:
        return None
    with _axes(_SMALL) as axes:
        for field, label in labels.items():
            if line := [(p.step, loss) for p in points if (loss := getattr(p, field)) is not None]:
                axes.plot(*zip(*line, strict=True), marker=".", markersize=3, label=label)
        axes.set(xlabel="Step", ylabel="Loss")
        _legend_above(axes)
        return _chart(caption, axes)


@contextmanager
def _axes(inches: tuple[float, float]) -> Iterator[Axes]:
    # A name in a script that the font lacks is still shown in the tables.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        axes = Figure(inches, layout="constrained").subplots()
        axes.spines[["top", "right"]].set_visible(False)
        yield axes


def _chart(caption: str, axes: Axes) -> Chart:
    figure, svg, pdf = axes.figure, BytesIO(), BytesIO()
    assert isinstance(figure, Figure)
    figure.savefig(svg, format="svg", metadata={"Creator": MARK, "Date": None})
    figure.set_layout_engine("none")  # laying out is half of the time, and is done
    figure.savefig(pdf, format="pdf", metadata={"Creator": MARK, "CreationDate": None})
    return Chart(caption, svg.getvalue(), pdf.getvalue())


def _legible(names: Iterable[str]) -> list[str]:
    """A folder's name may hold bytes that neither a font nor SVG takes."""
    return ["".join(char if char.isprintable() else "?" for char in name) for name in names]


def _legend_above(axes: Axes) -> None:
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, borderaxespad=0)


def _score_range(trials: Sequence[Trial], threshold: float) -> tuple[float, float]:
    scores = [0, 1, threshold, *(trial.score for trial in trials if trial.score is not None)]
    return min(scores), max(scores)


def _probit(percent: np.ndarray, least: float = 0.05) -> np.ndarray:
    shares = percent.clip(least, 100 - least) / 100
    return np.array([NormalDist().inv_cdf(share) for share in shares])
