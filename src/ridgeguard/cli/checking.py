"""The commands that judge prints."""

import logging
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ridgeguard.cli import options
from ridgeguard.errors import SettingsError

_log = logging.getLogger(__name__)


def check(
    model: options.ModelFile,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, or folders of them.")],
    as_json: options.Json = False,
    any_sensor: options.AnySensor = False,
    touch: Annotated[
        bool, Option("--touch", help="The files are frames of one touch, and get one verdict.")
    ] = False,
    out: Annotated[
        Path | None, Option(help="Write to this .csv or .jsonl file; a killed run resumes.")
    ] = None,
    explain: Annotated[
        Path | None, Option(metavar="DIR", help="Draw each print's mask, patches and heat map.")
    ] = None,
    raw_size: options.RawSize = None,
    device: options.Device = "cpu",
    ray: options.Ray = None,
) -> None:
    """Judge prints. Exits with 0 if all are live, 2 if anything failed, else 1."""
    from ridgeguard.bulk import scan
    from ridgeguard.bulk.lines import json_line, text_line
    from ridgeguard.detector import Verdict
    from ridgeguard.formats import parse_size
    from ridgeguard.model import Model
    from ridgeguard.progress import count

    if touch and ray is not None:
        raise SettingsError("a touch is judged in one place: leave out --touch or --ray")
    job = scan.Job(Model.load(model), any_sensor, parse_size(raw_size), explain, device)
    files = scan.files_in(paths, explain)
    verdicts: Counter[Verdict] = Counter()
    with ExitStack() as stack:
        if explain:
            from ridgeguard.outputs import PICTURE, guard

            # The folder may hold the user's files too, so reserve a name in it, not all of it.
            stack.enter_context(guard((explain / ".pictures", PICTURE)))
        if out:
            from ridgeguard.bulk.output import RESULTS, ResultsFile, content_key
            from ridgeguard.outputs import guard

            stack.enter_context(guard((out, RESULTS), inputs=[model, *paths]))
            identity = job.identity() + ascii((paths, Path.cwd(), touch)).encode()
            file = stack.enter_context(ResultsFile(out, identity, scan.files_in(paths, explain)))
            job, files = replace(job, key=content_key), file.still_to_do(files)
            verdicts += file.earlier
        checked = [scan.touch(job, list(files))] if touch else scan.scan(job, files, ray)
        for results, content in count(checked, "Files checked") if out else checked:
            if out:
                file.write(results, content)
            else:
                sys.stdout.write("".join(map(json_line if as_json else text_line, results)))
                sys.stdout.flush()
            verdicts.update(result.verdict for result in results)
    if out or verdicts.total() > 1:
        _log.info(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict))
    _show_notices(job.model.card.notices())
    if verdicts[Verdict.ERROR] or not verdicts.total():
        raise Exit(2)
    raise Exit(0 if verdicts[Verdict.LIVE] == verdicts.total() else 1)


def livdet(
    model: options.ModelFile,
    ndataset: Annotated[str, Argument(help="The data set's number. The model finds the sensor.")],
    inputfile: Annotated[Path, Argument(help="One image path a line.")],
    outputfile: Annotated[Path, Argument(help="Gets a score from 0 to 100, or -1000, a line.")],
    embeddingsfile: Annotated[
        Path | None, Argument(help="Gets 128 little-endian float32 values an image.")
    ] = None,
    ims: Annotated[
        str | None, Argument(help="Refused: the form with five needs a matcher.")
    ] = None,
    any_sensor: options.AnySensor = False,
) -> None:
    """Score a list of images by the LivDet competitions' protocol."""
    from ridgeguard.bulk.livdet import run_protocol
    from ridgeguard.detector import Detector

    if ims is not None:
        raise SettingsError(
            'this is the form of the "LivDet in Action" challenge (templates, probes, liveness and '
            "IMS), which needs a matcher, and ridgeguard has none: for liveness scores alone, "
            "give NDATASET PROBES OUTPUT"
        )
    detector = Detector.load(model, any_sensor=any_sensor)
    run_protocol(detector, inputfile, outputfile, embeddingsfile)
    _show_notices(detector.card.notices())


def _show_notices(notices: list[str]) -> None:
    from ridgeguard.bulk.lines import printable

    for notice in notices:
        _log.warning(printable(notice))
