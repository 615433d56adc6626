"""The sections from which someone decides whether to ship, and at which threshold."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ridgeguard.evaluation import Metrics, Trial
from ridgeguard.evaluation import summary as words
from ridgeguard.evaluation.metrics import NO_CODE, Summary
from ridgeguard.report import charts
from ridgeguard.report.page import Grid, Picture, Section
from ridgeguard.report.sections import Runs


def overview(summary: Summary) -> Section:
    return Section(
        "Summary",
        "Ship on a sensor if you can live with the upper end of its intervals. If its rates are "
        "good and only the intervals are too wide, test more people and casts: with no error, it "
        "takes 35 to show a rate under 10%, 73 for 5% and 381 for 1%. If one error is too high "
        f"and the other has room, move the threshold. {words.LEGEND}",
        [words.sensor_table(summary)],
        list(_findings(words.sensors_of(summary))),
    )


def materials(summary: Summary) -> Section:
    return Section(
        "Spoofs",
        "An attacker picks the best material and tries again, so the worst row is the one that "
        "counts. A try with no decision is a try used up. "
        "Materials that were not tested may pass more often.",
        [words.material_table(summary), charts.materials(words.sensors_of(summary))],
    )


def thresholds(summary: Summary, sensors: Runs) -> Section:
    parts: list[Grid | Picture | None] = []
    for (name, metrics), trials in zip(
        words.sensors_of(summary).items(), sensors.values(), strict=True
    ):
        parts += [
            words.threshold_table(name, metrics),
            charts.errors_by_threshold(name, trials, summary.threshold),
            charts.histogram(name, trials, summary.threshold),
        ]
    return Section(
        "Threshold",
        "A higher threshold lets fewer spoofs in and turns more people away. Pick the row whose "
        "cost you can bear. For at most 5% of spoofs, run "
        "`ridgeguard tune MODEL DATA --max-apcer 5 --out NEW`; for at most 5% of live prints, "
        "`--max-bpcer 5`. These rows were fitted to these very prints and so flatter a little: "
        "evaluate the new model on other people's. The dashed line is the threshold as evaluated.",
        parts,
    )


def undecided(summary: Summary, trials: Sequence[Trial]) -> Section:
    counts = Counter((t.sensor, t.code or NO_CODE) for t in trials if t.score is None)
    rows = [[*key, str(count)] for key, count in sorted(counts.items())]
    by_sensor = Grid("By sensor", ["Sensor", "Code", "Prints"], rows, 2)
    return Section(
        "No decision",
        "These prints were not accepted, and no threshold changes that. They are named below, "
        "under Undecided prints.",
        [words.code_table(summary), by_sensor if len(summary.by_sensor) > 1 else None],
    )


def _findings(sensors: Mapping[str, Metrics]) -> Iterator[str]:
    """The worst sensor speaks for all: pooling would hide it."""
    spoofs = [
        (rate, name, material)
        for name, metrics in sensors.items()
        for material, rate in metrics.rates_by_material.items()
    ]
    if spoofs:
        rate, name, material = max(spoofs, key=lambda each: (each[0].percent, each[0].high))
        chance, tries = sensors[name].passes_in_tries[material], sensors[name].tries
        yield (
            f"Spoofs accepted, at worst: {rate}, for {material} on {name}. Given {tries} tries, "
            f"the chance that this attack gets in is {words.brief(chance)}."
            if rate.count
            else f"No spoof was accepted. With this many casts, the true rate could still be "
            f"{rate.high:.0f}% ({material} on {name}: 0 of {rate.total})."
        )
    if live := [(m.rates["ferrlive"], name) for name, m in sensors.items() if m.counts.live]:
        rate, name = max(live, key=lambda each: (each[0].percent, each[0].high))
        yield f"Live prints not accepted, at worst: {rate}, on {name}."
    for key, kind, shown in (
        ("apcer", "spoof", "stops them"),
        ("bpcer", "live print", "lets people in"),
    ):
        if blind := [name for name, metrics in sensors.items() if key not in metrics.rates]:
            yield f"No {kind} was judged on {', '.join(blind)}, so nothing shows that it {shown}."
    tested = (f"{name}, {words.evidence(metrics)}" for name, metrics in sensors.items())
    yield f"Tested: {'; '.join(tested)}."
    rates = [m.rates[key] for m in sensors.values() for key in ("bpnrr", "apnrr") if key in m.rates]
    if all(rate.subjects == rate.total for rate in rates):
        yield (
            "Every print counts as another person or cast, as no two name the same subject. "
            "If some share one, the intervals are too narrow."
        )
