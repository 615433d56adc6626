"""Positive controls for the paper's method: only the sensor changes, so adapting has to work.

control.py PART --work DIR [--bench LIVDET]

made       LivDet 2011's Biometrika, and a second sensor made from its testing prints
simulated  SimA, and the three other simulated sensors at once
look       whether the sensor recogniser takes translations of real prints for the target's

It ends with status 1 if a control fails. Models are kept in DIR, and used again.
"""

import argparse
import random
import sys
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

import ridgeguard
from ridgeguard.allocator import keep_freed_memory
from ridgeguard.api.arrays import opened
from ridgeguard.datasets import load_dataset
from ridgeguard.experiments.cells import TARGET_PRINTS
from ridgeguard.model import Model
from ridgeguard.policy.thresholds import with_even_odds
from ridgeguard.profiling.survey import survey
from ridgeguard.settings import make_settings
from ridgeguard.simulate import SENSORS, write_tree
from ridgeguard.synthetic.operations import blurred
from ridgeguard.training.gan import translate_source
from ridgeguard.training.machine import Machine
from ridgeguard.training.run import Run
from ridgeguard.training.store import PrintStore

SOURCE = "Biometrika_2011"
FAILS_FROM = 20  # points of ACE lost on the new sensor
REGION_PPI = 350  # about what 224 pixels leave of a finger
LOSSES = "log", "least-squares"


def pixels_of(sample):
    return ridgeguard.read(sample.path)[0].pixels


def labelled(samples):
    return [(pixels_of(each), "live" if each.is_live else "spoof") for each in samples]


def through_another_sensor(pixels, platen, rng):
    """Softer optics, paler ridges, and a bright background lit from one side, with more noise."""
    contact = blurred(np.minimum(pixels / platen, 1).astype(np.float32), 0.7) ** 0.7
    light = np.linspace(245, 215, pixels.shape[1])
    return np.rint(contact * light + rng.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)


def made(bench, work):
    """The target's prints are of four testing fingers, and all other testing fingers are scored."""
    dataset, rng = load_dataset(bench), np.random.default_rng(0)
    training, testing = (dataset.select(split, SOURCE) for split in ("train", "test"))
    platen = blurred(np.quantile([pixels_of(each) for each in training], 0.98, axis=0), 4)
    given = sorted((s for s in testing if s.is_live), key=lambda s: s.subject)[:TARGET_PRINTS]
    fingers = {sample.subject for sample in given}
    own = labelled(s for s in testing if not (s.is_live and s.subject in fingers))
    target, tests = (
        [(through_another_sensor(pixels, platen, rng), label) for pixels, label in prints]
        for prints in (labelled(given), own)
    )
    return control(work, bench, SOURCE, target, own, [tests])


def simulated(_, work):
    tree = work / "tree"
    dataset = load_dataset(tree if tree.exists() else write_tree(tree, per_class=100))
    source, *others = SENSORS
    manifest = ["path,label,sensor"]
    for sensor in others:
        live = [sample for sample in dataset.select("train", sensor) if sample.is_live]
        chosen = random.Random(0).sample(live, TARGET_PRINTS)
        manifest += [f"{sample.path.relative_to(work)},live,{sensor}" for sample in chosen]
    (work / "targets.csv").write_text("\n".join(manifest))
    own, *tests = (labelled(dataset.select("test", sensor)) for sensor in SENSORS)
    return control(work, tree, source, work / "targets.csv", own, tests)


def control(work, data, sensor, target, own, tests):
    def ace(model, sets=tests):
        detector = ridgeguard.Detector(model, any_sensor=True)
        return mean(ridgeguard.evaluate(detector, each).ace for each in sets)

    if not (source := work / "source.model").exists():
        ridgeguard.train(data, source, sensor=sensor, preset="paper")
    same, unadapted = ace(Model.load(source), [own]), ace(Model.load(source))
    print(f"Same sensor: ACE {same:.2f}\nUnadapted: ACE {unadapted:.2f}", flush=True)
    passed = unadapted - same >= FAILS_FROM
    for name in LOSSES:
        if not (path := work / f"{name}.model").exists():
            config = {"gan": {"loss": name}}
            ridgeguard.adapt(source, target, path, source=data, config=config, keep_failed=True)
        model = Model.load(path, warn=False)
        adapted = ace(model)
        even = ace(model.with_profiles(list(map(with_even_odds, model.card.profiles))))
        won = (unadapted - adapted) / max(unadapted - same, 1)
        failed = [check.name for check in model.card.failed_checks]
        print(f"{name}: ACE {adapted:.2f}, {won:.0%} won back; {even:.2f} at 0.5; failed {failed}")
        passed &= won >= 0.5 and not failed
    return passed


def look(bench, work):
    """The CycleGAN makes regions, so the recogniser is fitted to regions. Training splits only."""
    dataset, settings = load_dataset(bench), make_settings("paper", on_cpu=not Machine().is_gpu)
    if not (path := work / "source.model").exists():
        ridgeguard.train(bench, path, sensor=SOURCE, preset="paper")
    model, shares = Model.load(path), []

    with PrintStore(settings.preprocessing) as store:

        def profile(stored):
            with opened([store.get(each).image for each in stored], is_target=True) as regions:
                named = [replace(s, sensor=stored[0].sample.sensor) for s in regions.samples]
                return with_even_odds(survey(named, REGION_PPI))

        own = [dataset.select("train", sensor) for sensor in dataset.sensors]
        prints = [store.add_all(samples, survey(samples[::4])) for samples in own]
        for source, others in (prints, prints[::-1]):
            name, live = others[0].sample.sensor, [s for s in others if s.sample.is_live]
            target = random.Random(0).sample(live, TARGET_PRINTS)
            run = Run(work / name, [], Machine())
            translated, _ = translate_source(store, source, target, settings, run)
            run.finish()
            profiles = [profile(random.Random(0).sample(source, 80)), profile(target)]
            detector = ridgeguard.Detector(model.with_profiles(profiles))
            for kind, some in (("Its own", others), ("Source", source), ("Translated", translated)):
                results = [detector.check(store.get(each).image) for each in some[::4]]
                share = mean(each.sensor == name for each in results)
                print(f"{kind} regions taken for {name}'s: {share:.0%}", flush=True)
            shares.append(share)
    return min(shares) > 0.5


if __name__ == "__main__":
    parts = {part.__name__: part for part in (made, simulated, look)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--bench", type=Path)
    given = parser.parse_args()
    if given.part != "simulated" and not given.bench:
        parser.error(f"{given.part} needs --bench")
    keep_freed_memory()
    folder = given.work.absolute() / ("simulated" if given.part == "simulated" else "real")
    sys.exit(0 if parts[given.part](given.bench, folder) else 1)
