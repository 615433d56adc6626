"""Error rates of the default settings, over seeds.

    python benchmarks/accuracy.py BENCH --work DIR [--dev] [--seeds 0 1 2] [PART ...]

BENCH holds `livdet/`, a LivDet root; `live-only/`, a folder of live prints for each of some more
sensors; and `small/`. Models are kept in DIR and used again: delete those that a change makes
stale. With --dev no testing image is opened, so make every choice there.
"""

import argparse
import statistics
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from damages import DAMAGES, fitted
from study import BIOMETRIKA, HI_SCAN, SENSORS, Study, in_float32, pixels_of

import ridgeguard
from ridgeguard.allocator import keep_freed_memory
from ridgeguard.datasets.names import finger_in
from ridgeguard.errors import AdaptationError, DataError

FRAMES = 3


def main_figures(study):
    for sensor in SENSORS:
        for kind, detector in study.models(sensor).items():
            yield kind, sensor, study.rates(detector, sensor)


def calibrated(study):
    for sensor in SENSORS:
        yield (
            "calibrated",
            sensor,
            unless_refused(study, "calibrated", sensor, "20", study.draw(sensor)),
        )


def unquantised(study):
    """The same weights and thresholds, without 8-bit convolutions."""
    for sensor in SENSORS:
        for kind, detector in study.models(sensor).items():
            yield f"{kind}, in float32", sensor, study.rates(in_float32(detector.model), sensor)


def more_data(study):
    for sensor in SENSORS:
        for live, spoofs in ((200, 0), (20, 10)):
            files = study.draw(sensor, live), study.draw(sensor, spoofs, is_live=False)
            figures = unless_refused(study, "live only", sensor, f"{live}+{spoofs}", *files)
            yield f"{live} live prints, {spoofs} spoofs", sensor, figures


def other_sensors(study):
    for sensor, samples in study.live_only.items():
        if not (detector := study.models(sensor, ["live only"]).get("live only")):
            continue
        results = [detector.check(s.path) for s in samples if s.subject not in study.half(samples)]
        figures = {
            "not live": 100 - share(results),
            "undecided": share(each.code for each in results),
        }
        yield "other people's live prints", sensor, figures


def unknown(study):
    others = {name: [s.path for s in samples] for name, samples in study.live_only.items()}
    others |= {sensor: [s.path for s in study.tests(sensor)] for sensor in SENSORS}
    for name in ("Italdata_2013", "Orcanthus_2017"):
        others[name] = [
            path for path in (study.bench / "small" / name).rglob("*") if path.is_file()
        ]
    for sensor in SENSORS:
        for kind, detector in study.models(sensor).items():
            known = {profile.name for profile in detector.card.profiles}
            known |= {"FVC2002_DB2"} if BIOMETRIKA in known else set()  # the same kind of device
            prints = [pixels_of(path) for name in others.keys() - known for path in others[name]]
            frame = detector.card.profiles[-1].frames[0]
            passed = {
                "called live": sum(bool(detector.check(each)) for each in prints),
                "called live in a known frame, %": share(
                    detector.check(fitted(p, frame)) for p in prints
                ),
            }
            yield f"unknown sensors, {kind}", sensor, {"prints": len(prints)} | passed


def damage(study):
    for sensor in SENSORS:
        detectors = study.models(sensor)
        tests = study.tests(sensor)
        live = [sample for sample in tests if sample.is_live]
        samples = live[:: len(live) // 30][:30] + [sample for sample in tests if not sample.is_live]
        before = {}
        for name in DAMAGES:
            images = damaged(study, name, sensor, samples)
            for kind, detector in detectors.items():
                results = [detector.check(pixels) for pixels in images]
                passed = share(results[30:])
                figures = {"rise in spoofs accepted": passed - before.setdefault(kind, passed)}
                figures["live called live"] = share(results[:30])
                figures["live undecided"] = share(each.code for each in results[:30])
                causes = Counter(each.code for each in results[:30])
                figures["live told unknown sensor"] = 100 * causes["unknown_sensor"] / 30
                yield f"{name}, {kind}", sensor, figures


def damaged(study, name, sensor, samples):
    """Kept on disk, since codecs are slower than all the rest."""
    path = study.work / f"damaged-{sensor}-{study.dev}-{list(DAMAGES).index(name)}.npz"
    if not path.exists():
        np.savez(path, *(DAMAGES[name](pixels_of(sample.path)) for sample in samples))
    with np.load(path) as stored:
        return list(stored.values())


def hazards(study):
    """Targets that a user may get wrong, or that are unlike the usual."""
    for sensor in SENSORS:
        figures = unless_refused(
            study, "adapted", sensor, "negative", study.draw(sensor), change=np.invert
        )
        yield "bright ridges", sensor, figures
        for count in (4, 10, 20):
            mixed = study.draw(sensor)[count:] + study.draw(sensor, count, is_live=False)
            yield (
                f"{count} of 20 are spoofs",
                sensor,
                unless_refused(study, "adapted", sensor, f"mixed{count}", mixed),
            )
        first = study.draw(sensor, 1)[0]
        takes = [
            p for p in sorted(first.parent.iterdir()) if finger_in(p.stem) == finger_in(first.stem)
        ]
        yield (
            "5 prints of one finger",
            sensor,
            unless_refused(study, "calibrated", sensor, "one", takes[:5]),
        )
        swapped = study.draw(sensor, 100, is_live=False), study.draw(sensor, 100)
        yield (
            "swapped labels",
            sensor,
            unless_refused(study, "live only", sensor, "swapped", *swapped),
        )
    live, spoofs = (
        sorted((study.bench / "small/Orcanthus_2017" / each).iterdir()) for each in ("Live", "Fake")
    )
    detector = study.made("adapted", "Orcanthus_2017", "10", live)
    yield (
        "thermal",
        "Orcanthus_2017",
        {"of 10 spoofs, accepted": sum(map(bool, detector.check_many(spoofs)))},
    )
    smear = study.bench / "livdet/Testing/Hi_Scan/Fake/Gelatine/012_6_0.png"
    if not study.dev:
        yield (
            "a faint smear",
            HI_SCAN,
            {"undecided": share([study.model("adapted", HI_SCAN).check(smear).code])},
        )


def touches(study):
    for sensor in SENSORS:
        for kind, detector in study.models(sensor).items():
            fingers = defaultdict(list)
            for sample in study.tests(sensor):
                fingers[sample.is_live, finger_in(sample.path.stem)].append(pixels_of(sample.path))
            errors = defaultdict(list)
            for (is_live, _), takes in fingers.items():
                name = "ferrlive" if is_live else "ferrfake"
                for start in range(0, len(takes) - FRAMES + 1, FRAMES):
                    frames = takes[start : start + FRAMES]
                    errors[f"{name}, frame"] += [
                        bool(detector.check(each)) != is_live for each in frames
                    ]
                    errors[f"{name}, touch"].append(bool(detector.check_touch(frames)) != is_live)
            yield (
                f"{FRAMES} frames, {kind}",
                sensor,
                {name: share(each) for name, each in errors.items()},
            )


def tuned(study):
    """To a BPCER of 5% on live training prints, and measured on the testing people."""
    for sensor in SENSORS:
        if not study.models(sensor, ["live only"]):
            continue
        prints = [pixels_of(s.path) for s in study.data.select("train", sensor) if s.is_live]
        with tempfile.TemporaryDirectory() as folder:
            model, out = study.work / f"live only-{sensor}-20-{study.seed}.model", Path(folder, "m")
            try:
                ridgeguard.tune(model, prints, out, max_bpcer=5)
            except DataError as error:
                print(f"refused: {sensor}, seed {study.seed}: {error}", flush=True)
                continue
            yield "tuned to BPCER 5", sensor, study.rates(ridgeguard.Detector.load(out), sensor)


def unless_refused(study, kind, sensor, *arguments, change=np.asarray):
    try:
        detector = study.made(kind, sensor, *arguments, change=change)
    except (AdaptationError, DataError) as error:
        print(f"{kind}, {sensor}, {arguments[0]}: {str(error)[:160]!r}", flush=True)
        return {"refused": 100}
    return {"refused": 0} | study.rates(detector, sensor, change)


def share(events):
    return 100 * statistics.mean(map(bool, events))


PARTS = {
    "main": main_figures,
    "calibrated": calibrated,
    "float32": unquantised,
    "more-data": more_data,
    "other-sensors": other_sensors,
    "unknown": unknown,
    "damage": damage,
    "hazards": hazards,
    "touches": touches,
    "tuned": tuned,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bench", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_intermixed_args()
    keep_freed_memory()
    for part in arguments.parts:
        table = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for seed in arguments.seeds:
            for name, sensor, figures in PARTS[part](
                Study(arguments.bench, arguments.work, seed, arguments.dev)
            ):
                for figure, value in figures.items():
                    for group in (sensor, "mean"):
                        table[name, group][figure][seed].append(value)
        for (name, group), figures in table.items():
            cells = []
            for figure, by_seed in figures.items():
                values = [float(np.mean(each)) for each in by_seed.values()]
                spread = statistics.stdev(values) if len(values) > 1 else 0
                cells.append(f"{figure} {statistics.mean(values):.2f} ± {spread:.2f}")
            print(f"{name} | {group} | {' | '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
