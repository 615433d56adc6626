"""What the commands that measure do, for programs and commands alike."""

from ridgeguard.datasets import load_dataset
from ridgeguard.detector import Detector
from ridgeguard.errors import needs_extra
from ridgeguard.evaluation import write_scores
from ridgeguard.evaluation.run import Evaluation, score_samples, summarise
from ridgeguard.files import StrPath, check_output
from ridgeguard.runtime import Device


def evaluate(
    model: StrPath | Detector,
    data: StrPath,
    *,
    sensor: str | None = None,
    any_sensor: bool = False,
    threshold: float = 0.5,
    save_scores: StrPath | None = None,
    report: StrPath | None = None,
    show_prints: bool = False,
    live_label: str | None = None,
    device: Device = "cpu",
) -> Evaluation:
    """The error rates of `model` on the testing prints in `data`."""
    if not isinstance(model, Detector):
        detector = Detector.load(model, any_sensor=any_sensor, device=device)
    else:
        detector = Detector(model.model, any_sensor=True, device=device) if any_sensor else model
    inputs = [data] if isinstance(model, Detector) else [data, model]
    for path in filter(None, (save_scores, report)):
        check_output(path, inputs)
    if report:
        with needs_extra("report"):
            from ridgeguard.report import write_evaluation
    scored = score_samples(
        detector, load_dataset(data, live_label=live_label).select("test", sensor)
    )
    evaluation = summarise(scored, threshold)
    if save_scores:
        write_scores(save_scores, (each.trial for each in scored))
    if report:
        write_evaluation(report, detector, scored, threshold, show_prints=show_prints)
    return evaluation
