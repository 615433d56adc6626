"""The report's charts. Each is None when there is nothing to draw."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from statistics import NormalDist

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgeguard.card import GanLoss
from ridgeguard.evaluation import Metrics, Trial, det_curve
from ridgeguard.evaluation.run import Scored
from ridgeguard.report.page import Picture

_LIVE, _SPOOF = "#0072b2", "#d55e00"
_DET_TICKS = (0.1, 1, 5, 20, 50, 80, 95)
_STYLE = {"text.parse_math": False, "font.size": 9, "legend.fontsize": 8}


@contextmanager
def _chart(png: BytesIO, width: float = 5.4, height: float = 3.7) -> Iterator[Axes]:
    # A name in a script that the font lacks is still shown in the tables.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        figure = Figure((width, height), layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        yield axes
        figure.savefig(png, format="png", dpi=100, metadata={"Software": None})


def det(runs: Mapping[str, Sequence[Trial]]) -> Picture | None:
    curves = {name: curve for name, trials in runs.items() if (curve := det_curve(trials))}
    if not curves:
        return None
    with _chart(png := BytesIO()) as axes:
        lines = [axes.plot(_probit(c.apcer), _probit(c.bpcer))[0] for c in curves.values()]
        ticks, labels = _probit(np.array(_DET_TICKS)), [f"{tick:g}" for tick in _DET_TICKS]
        limits = tuple(_probit(np.array([0.04, 97]), 0.04))
        axes.set(xticks=ticks, xticklabels=labels, yticks=ticks, yticklabels=labels)
        axes.set(xlim=limits, ylim=limits, xlabel="APCER, worst material", ylabel="BPCER")
        axes.grid(alpha=0.3)
        axes.legend(lines, curves, loc="upper right")
    return Picture("DET curves", png.getvalue())


def histogram(name: str, trials: Sequence[Trial], threshold: float) -> Picture | None:
    scores = [trial.score for trial in trials if trial.score is not None]
    if not scores:
        return None
    bins = np.linspace(min(0, *scores), max(1, *scores), 41).tolist()
    with _chart(png := BytesIO(), 3.7, 2.5) as axes:
        for is_live, label, colour in ((True, "live", _LIVE), (False, "spoof", _SPOOF)):
            own = [t.score for t in trials if t.is_live is is_live and t.score is not None]
            axes.hist(own, bins, color=colour, alpha=0.6, label=label)
        axes.axvline(threshold, color="black", linestyle="--", linewidth=1)
        axes.set(xlabel="Score", ylabel="Prints")
        axes.legend()
    return Picture(name, png.getvalue())


def materials(runs: Mapping[str, Metrics]) -> Picture | None:
    names = sorted({material for each in runs.values() for material in each.intervals_by_material})
    if not names:
        return None
    with _chart(png := BytesIO()) as axes:
        width, bars = 0.8 / len(runs), []
        for index, metrics in enumerate(runs.values()):
            own = metrics.intervals_by_material
            places = [names.index(name) - 0.4 + (index + 0.5) * width for name in own]
            rates = np.array([metrics.apcer_by_material[name] for name in own], float)
            errors = np.abs(np.array(list(own.values())).reshape(-1, 2).T - rates)
            bars.append(axes.bar(places, rates, width, yerr=errors, error_kw={"linewidth": 0.7}))
        axes.set_xticks(range(len(names)), names, rotation=20 if len(names) > 4 else 0)
        axes.set(ylabel="APCER, with 95% interval")
        axes.legend(bars, runs)
    return Picture("APCER by material", png.getvalue())


def heat_map(caption: str, aces: Mapping[str, Mapping[str, float | None]]) -> Picture:
    """`aces` has a row for each model, and in it a figure for each sensor tested."""
    columns = sorted({sensor for row in aces.values() for sensor in row})
    values = np.array([[row.get(sensor) for sensor in columns] for row in aces.values()], float)
    with _chart(png := BytesIO(), 5.4, 1.1 + 0.5 * len(aces)) as axes:
        axes.imshow(values, cmap="OrRd", vmin=0, vmax=50, aspect="auto")
        for (row, column), value in np.ndenumerate(values):
            text, colour = (
                "-" if np.isnan(value) else f"{value:.1f}",
                "white" if value > 32 else "k",
            )
            axes.text(column, row, text, ha="center", va="center", color=colour)
        axes.set_xticks(range(len(columns)), columns, rotation=20 if len(columns) > 4 else 0)
        axes.set_yticks(range(len(aces)), aces)
        axes.set(xlabel="Sensor in testing")
    return Picture(caption, png.getvalue())


def features(caption: str, scored: Sequence[Scored]) -> Picture | None:
    """The first two principal components of the embeddings."""
    shown = [each for each in scored if each.result.embedding is not None]
    if len(shown) < 3:
        return None
    centred = np.array([each.result.embedding for each in shown])
    centred -= centred.mean(axis=0)
    points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    with _chart(png := BytesIO()) as axes:
        groups = {}
        for index, sensor in enumerate(sorted({each.sample.sensor for each in scored})):
            for is_live, marker in ((True, "o"), (False, "x")):
                own = [e.sample.sensor == sensor and e.sample.is_live is is_live for e in shown]
                x, y = points[own].T
                dots = axes.scatter(x, y, 14, f"C{index}", marker=marker, alpha=0.6, linewidths=0.9)
                groups[f"{sensor}, {'live' if is_live else 'spoof'}"] = dots
        axes.set(xticks=[], yticks=[], xlabel="First component", ylabel="Second component")
        axes.legend(groups.values(), groups, loc="upper left", bbox_to_anchor=(1, 1))
    return Picture(caption, png.getvalue())


def gan_losses(caption: str, losses: Sequence[GanLoss]) -> Picture | None:
    if not losses:
        return None
    with _chart(png := BytesIO(), 3.7, 2.5) as axes:
        for name in ("generator", "discriminator", "cycle"):
            axes.plot(
                [each.step for each in losses], [getattr(e, name) for e in losses], label=name
            )
        axes.set(xlabel="Step", ylabel="Loss")
        axes.legend()
    return Picture(caption, png.getvalue())


def _probit(percent: np.ndarray, least: float = 0.05) -> np.ndarray:
    shares = percent.clip(least, 100 - least) / 100
    return np.array([NormalDist().inv_cdf(share) for share in shares])
