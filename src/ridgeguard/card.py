"""What a model says about itself: its settings, its sensors and where it came from."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ridgeguard.settings import Adaptation, Method, Settings
from ridgeguard.settings.fields import Ppi, Rate, Strict, Weight
from ridgeguard.settings.paper import Gan

FORMAT_VERSION = 1
APPEARANCE_FEATURES = 18

Condition = Literal["captured", "jpeg", "wsq"]


class Look(Strict):
    """A Gaussian over the appearance features of one sensor's prints."""

    condition: Condition
    mean: list[float]
    whitening: list[list[float]]
    limit: Rate
    """The Mahalanobis distance up to which a print is this sensor's."""
    threshold_shift: float = 0

    @model_validator(mode="after")
    def _has_every_feature(self) -> Self:
        lengths = {len(self.mean), len(self.whitening), *map(len, self.whitening)}
        if lengths != {APPEARANCE_FEATURES}:
            raise ValueError(f"a look has {APPEARANCE_FEATURES} features")
        return self


class Validation(Strict):
    """Percent error on held-out subjects, before they joined the training."""

    live: int
    spoof: int
    ace: float | None
    apcer: float | None
    bpcer: float | None
    eer: float | None


class Profile(Strict):
    """All that is particular to one sensor."""

    name: str
    origin: Literal["trained"] | Method
    ppi: Ppi
    ppi_from: Literal["option", "container", "ridges"]
    frames: list[tuple[int, int]] = Field(min_length=1)
    usual_area_mm2: Rate
    looks: list[Look] = Field(min_length=1)
    """As captured, then after each kind of lossy compression."""
    network: int = Field(default=0, ge=0)
    threshold: float = 0
    """On the logit scale; the score is 0.5 there."""
    valley_weight: Weight = 0
    valley_evidence: float | None = None
    """How many standard deviations cleaner the valleys of live prints are than those of spoofs."""
    live_prints: int
    spoof_prints: int
    validation: Validation | None = None
    apcer: Literal["measured", "unmeasured"] = "unmeasured"

    @property
    def met_real_spoofs(self) -> bool:
        return self.spoof_prints > 0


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
    settings: Adaptation
    gan: Gan | None = None
    gan_losses: list[GanLoss] = Field(default_factory=list)
    checks: list[Check]


class Card(Strict):
    format_version: int = FORMAT_VERSION
    made_with: str
    simulated: bool
    """Whether the network learnt from simulated spoofs alone, and so knows no real one."""
    settings: Settings
    profiles: list[Profile] = Field(min_length=1)
    adaptations: list[AdaptationRecord] = Field(default_factory=list)
    curves: list[Curve] = Field(default_factory=list)

    def notices(self) -> list[str]:
        """What must be said wherever this model's verdicts are shown."""
        if self.simulated:
            return ["This model learnt from simulated prints. It has never met a real spoof."]
        return [
            f"{profile.name} has never met a real spoof: measure it with `ridgeguard evaluate`."
            for profile in self.profiles
            if not profile.met_real_spoofs
        ]

    def summary(self) -> dict[str, Any]:
        """Ready for JSON, without the matrices."""
        return self.model_dump(mode="json", exclude={"profiles": {"__all__": {"looks"}}})

    @property
    def failed_checks(self) -> list[Check]:
        return [check for each in self.adaptations for check in each.checks if not check.passed]
