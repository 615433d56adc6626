"""What a model says about itself: its settings, its sensors and where it came from."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ridgeguard.codes import Code
from ridgeguard.settings import Preprocessing
from ridgeguard.settings.fields import Ppi, Rate, Strict, Weight

FORMAT_VERSION = 5
REAL_SPOOFS = "real spoofs"
"""The head, and the cue, that learnt from them."""
FEWEST_SPOOFS = 5
"""To learn from. Fewer only test a model."""

Provenance = dict[str, Any]
"""Settings as they were. Nothing that they hold keeps a model from loading."""


class Condition(Strict):
    """A Gaussian over the appearance of one sensor's prints, as captured or after some damage."""

    name: str
    mean: list[float]
    whitening: list[list[float]]
    limit: Rate
    """The Mahalanobis distance up to which a print is this sensor's."""
    log_prior: float = 0
    refusal: Code | None = None
    """For damage that leaves too little to judge."""
    shifts: dict[str, float] = Field(default_factory=dict)
    """How far each cue's threshold moves, so that the damage helps no spoof."""

    @model_validator(mode="after")
    def _is_square(self) -> Self:
        if {len(self.whitening), *map(len, self.whitening)} != {len(self.mean)}:
            raise ValueError("the whitening must be square, and as long as the mean")
        return self


class Cue(Strict):
    """One kind of evidence, with a veto: a weighted sum of a print's mean measures."""

    name: str
    weights: dict[str, float]
    threshold: float = 0
    scale: Rate = 1
    """The unit of its margin over the threshold."""


class Policy(Strict):
    """What `tune` was asked for."""

    limits: Literal["apcer", "bpcer"]
    percent: float


class Tally(Strict):
    count: int
    total: int
    interval: tuple[float, float] | None = None
    """The rate's, in percent, with people and casts as the sample."""


class Validation(Strict):
    """Errors on prints that the network did not learn from. No decision counts as rejected."""

    live_rejected: Tally | None = None
    spoofs_accepted: Tally | None = None


class Profile(Strict):
    """All that is particular to one sensor."""

    name: str
    origin: str
    """`trained`, or the method that adapted to it."""
    ppi: Ppi
    ppi_from: Literal["option", "container", "ridges"]
    frames: list[tuple[int, int]] = Field(min_length=1)
    """Width and height; 0 stands for any length."""
    needs_its_frame: bool = False
    """Whether only an image of its frame, or a strip of one, can be its own."""
    bright_ridges: bool = False
    usual_area_mm2: Rate
    usual_contrast: Weight
    conditions: list[Condition] = Field(min_length=1)
    """The first is as captured."""
    network: int = Field(default=0, ge=0)
    cues: list[Cue] = Field(default_factory=list)
    unclear_margins: tuple[float, float] = (0, 0)
    """More patches are scored while the margin times the root of their number lies in here."""
    unclear_if_damaged: Weight = 0
    """How much further up that range goes for a damaged print, whose patches scatter more."""
    temperature: Rate = 1
    """Softens the conditions' chances where they weigh the shifts."""
    offset: float = 0
    """What the policy takes from every cue's margin."""
    policy: Policy | None = None
    live_prints: int
    spoof_prints: int
    validation: Validation = Field(default_factory=Validation)

    @property
    def met_real_spoofs(self) -> bool:
        return self.spoof_prints >= FEWEST_SPOOFS

    def takes(self, shape: tuple[int, ...]) -> bool:
        """Whether an image of this height and width has the sensor's frame."""
        return any(w in (0, shape[1]) and h in (0, shape[0]) for w, h in self.frames)


class NetworkCard(Strict):
    heads: list[str] = Field(min_length=1)
    """What each of its logits measures."""
    settings: Provenance


class Check(Strict):
    name: str
    value: float
    limit: float
    passed: bool


class GanLoss(Strict):
    step: int
    generator: float
    discriminator: float
    cycle: float


class LossPoint(Strict):
    step: int
    loss: float
    validation_loss: float | None = None


class Curve(Strict):
    """How the loss fell while one network learnt."""

    name: str
    points: list[LossPoint]


class AdaptationRecord(Strict):
    sensors: list[str]
    seed: int
    settings: Provenance
    gan: Provenance | None = None
    gan_losses: list[GanLoss] = Field(default_factory=list)
    checks: list[Check]


class Card(Strict):
    format_version: int = FORMAT_VERSION
    converted_from: int | None = None
    """The format that it was first written in."""
    made_with: str
    simulated: bool
    """Whether the network learnt from simulated prints alone, and so knows no real one."""
    settings: Provenance
    preprocessing: Preprocessing
    networks: list[NetworkCard] = Field(min_length=1)
    checks: list[Check] = Field(default_factory=list)
    """Those of training. Each adaptation has its own."""
    profiles: list[Profile] = Field(min_length=1)
    adaptations: list[AdaptationRecord] = Field(default_factory=list)
    curves: list[Curve] = Field(default_factory=list)

    @model_validator(mode="after")
    def _has_each_network(self) -> Self:
        if max(profile.network for profile in self.profiles) >= len(self.networks):
            raise ValueError("a profile names a network that the model lacks")
        return self

    def notices(self) -> list[str]:
        """What must be said wherever this model's verdicts are shown."""
        failed = [f"This model failed a check: {check.name}." for check in self.failed_checks]
        if self.simulated:
            return [
                *failed,
                "This model learnt from simulated prints. It has never met a real spoof.",
            ]
        return failed + [
            f"{each.name} has never met a real spoof"
            + (f" in training, and only {each.spoof_prints} in a test" if each.spoof_prints else "")
            + ": measure it with `ridgeguard evaluate`."
            for each in self.profiles
            if not each.met_real_spoofs
        ]

    def summary(self) -> dict[str, Any]:
        """Ready for JSON, without the matrices."""
        return self.model_dump(mode="json", exclude={"profiles": {"__all__": {"conditions"}}})

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.all_checks if not check.passed]

    @property
    def all_checks(self) -> list[Check]:
        return [*self.checks, *(check for each in self.adaptations for check in each.checks)]
