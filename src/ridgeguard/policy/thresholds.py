"""Giving a sensor its cues and thresholds, from its own prints."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

import numpy as np

from ridgeguard.card import REAL_SPOOFS, Condition, Cue, Profile
from ridgeguard.codes import Code
from ridgeguard.datasets import Sample
from ridgeguard.fingerprint import Pixels
from ridgeguard.model import Model
from ridgeguard.plugins import is_plugin
from ridgeguard.policy import cues
from ridgeguard.policy.families import BORROWED, Measures
from ridgeguard.profiling.prints import for_each_print, live_of, spaced, spoofs_of
from ridgeguard.settings import SPOOF_FAMILIES, Preprocessing
from ridgeguard.stages.probes import InspectedPrint, measurer
from ridgeguard.synthetic.damage import damages
from ridgeguard.synthetic.spoofs import made_spoof

Measure = Callable[[Pixels], Measures]

# The weakest of several noisy cues lies low, so an early `spoof` needs more than an early `live`.
_UNCLEAR_MARGINS = (-4.2, 1.6)
_UNCLEAR_IF_DAMAGED = 3.0
# The conditions are fitted to live prints, so they are too sure that a faintly damaged cast is not.
_TEMPERATURE = 3.0
_BENEFIT_OF_DOUBT = 1.5  # in log odds, for a print that may be WSQ, which must get a verdict
_MOST_PRINTS = 240
_PRINTS_DAMAGED, _PATCHES_DAMAGED = 30, 8
_SPOOFS_TO_KNOW, _MADE_SPOOFS = 50, 20
# Damage hides more of a fine fault, and new casts have finer ones than learnt or made spoofs.
_NEW_OVER_LEARNT, _NEW_OVER_MADE = 1.3, 1.6


def measurer_of(model: Model, network: int) -> Measure:
    card = model.card
    return measurer(
        model.networks[network].graph, card.networks[network].heads, card.preprocessing.side
    )


def with_thresholds(
    profile: Profile,
    samples: Sequence[Sample],
    unseen: Collection[Sample],
    measure: Measure,
    heads: Sequence[str],
    how: Preprocessing,
    *,
    learnt_here: bool,
    live_rejected: float | None = None,
) -> Profile:
    """`unseen` are the prints that the network did not learn from; `learnt_here`, whether any."""

    def measured(some: Sequence[Sample]) -> list[Measures]:
        return for_each_print(
            lambda _, found, __: measure(found.images(how, profile.bright_ridges)),
            spaced(some, _MOST_PRINTS),
            profile.ppi,
        )

    @cache
    def made(family: str) -> list[Measures]:
        def measure_one(_: Sample, found: InspectedPrint, number: int) -> Measures:
            pixels = made_spoof(
                found, profile.bright_ridges, family, np.random.default_rng([number, 3])
            )
            return measure(
                found.showing(pixels).images(how, profile.bright_ridges, _PATCHES_DAMAGED)
            )

        return for_each_print(measure_one, spaced(live_of(samples), _MADE_SPOOFS), profile.ppi)

    live = measured(live_of(samples))
    if live_rejected is not None:
        return profile.but(cues=[cues.quantile_cue(live, live_rejected)])
    is_own = learnt_here and profile.met_real_spoofs
    knows_spoofs = is_own and profile.spoof_prints >= _SPOOFS_TO_KNOW
    families = [head for head in heads if head in SPOOF_FAMILIES or is_plugin(head)]
    if how.kind == "patches" and not (families or learnt_here):
        families = list(SPOOF_FAMILIES)
    learnt = measured(spoofs_of(samples)) if knows_spoofs else []
    evidence = cues.Evidence(live, len({sample.subject for sample in live_of(samples)}), learnt)
    # A network without a family's head lends its first.
    chosen = [
        cues.family_cue(name, name if name in heads else heads[0], evidence, made(name))
        for name in families
    ]
    if REAL_SPOOFS in heads and (profile.met_real_spoofs or not chosen):
        spoofs = measured([sample for sample in spoofs_of(samples) if sample in unseen])
        real = cues.real_cue(live, spoofs, is_own=is_own)
        chosen.append(cues.relieved(real, chosen, evidence) if knows_spoofs else real)
    elif not set(families) & set(heads):
        lent = [each for name in families for each in made(name)]
        chosen.append(cues.family_cue(BORROWED, heads[0], evidence, lent))
    caution = _NEW_OVER_LEARNT if knows_spoofs else _NEW_OVER_MADE
    return profile.but(
        cues=chosen,
        conditions=_with_shifts(profile, samples, chosen, measure, how, caution),
        unclear_margins=_UNCLEAR_MARGINS,
        unclear_if_damaged=_UNCLEAR_IF_DAMAGED,
        temperature=_TEMPERATURE,
    )


def with_even_odds(profile: Profile) -> Profile:
    """The paper's rule: live where the network's output is at least 0.5."""
    return profile.but(cues=[Cue(name=REAL_SPOOFS, weights={REAL_SPOOFS: 1})])


def _with_shifts(
    profile: Profile,
    samples: Sequence[Sample],
    chosen: Sequence[Cue],
    measure: Measure,
    how: Preprocessing,
    caution: float,
) -> list[Condition]:
    """For each damage that still gets a verdict, what it does to live prints and to spoofs."""
    mild = [damage for damage in damages() if not damage.refusal]

    def under_each(sample: Sample, found: InspectedPrint, number: int) -> list[list[Measures]]:
        rng = np.random.default_rng(number)
        originals = [found.pixels]
        if sample.is_live:
            family = SPOOF_FAMILIES[number % len(SPOOF_FAMILIES)]
            originals.append(made_spoof(found, profile.bright_ridges, family, rng))
        versions = [[each, *(d.at_worst(each, rng, found.ppi) for d in mild)] for each in originals]
        return [
            [
                measure(found.showing(each).images(how, profile.bright_ridges, _PATCHES_DAMAGED))
                for each in row
            ]
            for row in versions
        ]

    found = for_each_print(under_each, spaced(samples, _PRINTS_DAMAGED), profile.ppi)
    before, *afters = zip(*(row for rows in found for row in rows), strict=True)
    passed = cues.pass_all(chosen, before, {})
    shifts, hopeless = {}, {}
    for damage, after in zip(mild, afters, strict=True):
        own = {cue.name: round(caution * cues.shift(cue, before, after), 4) for cue in chosen}
        shifts[damage.name] = own
        if cues.pass_all(chosen, after, own)[passed].sum() < passed.sum() / 2:
            hopeless[damage.name] = damage.refusal_if_hopeless
    # A print that only may be past judging is held to the strictest of them.
    strictest = {cue.name: max(each[cue.name] for each in shifts.values()) for cue in chosen}
    captured, *damaged = profile.conditions
    conditions = [captured]
    for each in damaged:
        if refusal := hopeless.get(each.name):
            benefit = _BENEFIT_OF_DOUBT * (refusal is Code.COMPRESSED)
            each = each.but(refusal=refusal, log_prior=each.log_prior - benefit)
        conditions.append(each.but(shifts=shifts.get(each.name, strictest)))
    return conditions
