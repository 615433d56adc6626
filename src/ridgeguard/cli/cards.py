"""A model's card as tables for people."""

from pathlib import Path

from ridgeguard.card import Card
from ridgeguard.cli.display import say, show_table
from ridgeguard.evaluation.summary import percent


def show_card(path: Path, card: Card) -> None:
    settings = card.settings
    say(f"{path}: {settings.preset} preset, seed {settings.seed}, ridgeguard {card.made_with}")
    rows = [
        [
            each.name,
            each.origin,
            f"{each.ppi} ({each.ppi_from})",
            f"{each.live_prints} / {each.spoof_prints}",
            percent(each.validation.ace if each.validation else None),
            percent(each.validation.apcer) if each.validation else each.apcer,
        ]
        for each in card.profiles
    ]
    show_table(["Sensor", "From", "ppi", "Live / spoof", "Validation ACE", "APCER"], rows)
    checks = [
        [check.name, f"{check.value:g}", f"{check.limit:g}", "passed" if check.passed else "FAILED"]
        for record in card.adaptations
        for check in record.checks
    ]
    if checks:
        show_table(["Check", "Value", "Limit", ""], checks)
    if unmeasured := [each.name for each in card.profiles if each.apcer == "unmeasured"]:
        say(f"APCER is unmeasured on {', '.join(unmeasured)}: run `evaluate` with real spoofs.")
    if card.simulated:
        say("This model learnt from simulated prints. It knows no real spoof.")
