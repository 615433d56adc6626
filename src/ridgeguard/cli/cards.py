"""A model's card as tables for people."""

from pathlib import Path
from typing import TYPE_CHECKING

from ridgeguard.card import Profile, Tally
from ridgeguard.cli.display import say, show_table
from ridgeguard.model import Model

if TYPE_CHECKING:
    from ridgeguard.making.tune import Tuned


def show_card(path: Path, model: Model) -> None:
    card = model.card
    preset, seed = card.settings.get("preset"), card.settings.get("seed")
    say(f"{path}: model {model.id}, {preset} preset, seed {seed}, ridgeguard {card.made_with}")
    rows = [
        [
            each.name,
            each.origin + _policy(each),
            f"{each.ppi} ({each.ppi_from})",
            "bright" if each.bright_ridges else "dark",
            f"{each.live_prints} / {each.spoof_prints}",
            _tally(each.validation.live_rejected),
            _tally(each.validation.spoofs_accepted),
        ]
        for each in card.profiles
    ]
    held_out = ["Held out: live rejected", "Held out: spoofs accepted"]
    show_table(["Sensor", "From", "ppi", "Ridges", "Live / spoof", *held_out], rows)
    checks = [
        [
            check.name,
            f"{check.value:.3g}",
            f"{check.limit:g}",
            "passed" if check.passed else "FAILED",
        ]
        for check in card.all_checks
    ]
    if checks:
        show_table(["Check", "Value", "Limit", ""], checks)
    for notice in card.notices():
        say(notice)


def show_tuned(tuned: Tuned) -> None:
    rates = tuned.metrics.rates
    say(f"{tuned.sensor}: threshold at {tuned.offset:+.2f} from the default. On these prints:")
    rows = [[name.upper(), rates[name]] for name in ("bpcer", "bpnrr") if name in rates]
    rows += [[f"APCER, {name}", rate] for name, rate in tuned.metrics.rates_by_material.items()]
    rows += [[f"Made {name} spoofs accepted", rate] for name, rate in tuned.made_spoofs.items()]
    show_table(["Rate", "Value"], rows)
    if not tuned.metrics.counts.spoof:
        say("There were no real spoofs, so the cost in real spoofs accepted is unmeasured.")
    if not tuned.metrics.counts.live:
        say("There were no live prints, so the cost in live prints rejected is unmeasured.")


def _policy(profile: Profile) -> str:
    policy = profile.policy
    return f", tuned to {policy.limits.upper()} {policy.percent:g}%" if policy else ""


def _tally(tally: Tally | None) -> str:
    if tally is None:
        return "unmeasured"
    interval = " (95% interval {:.0f} to {:.0f}%)".format(*tally.interval) if tally.interval else ""
    return f"{tally.count} of {tally.total}{interval}"
