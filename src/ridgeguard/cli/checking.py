"""The commands that judge prints."""

import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ridgeguard.cli import options

_log = logging.getLogger(__name__)


def check(
    model: options.ModelFile,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, or folders of them.")],
    as_json: options.Json = False,
    any_sensor: options.AnySensor = False,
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
    from ridgeguard.bulk.lines import json_line, text_line
    from ridgeguard.bulk.scan import Job, files_in, scan
    from ridgeguard.detector import Verdict
    from ridgeguard.formats import parse_size
    from ridgeguard.model import Model

    job = Job(Model.load(model), any_sensor, parse_size(raw_size), explain, device)
    files = files_in(paths, leave_out=explain)
    verdicts: Counter[Verdict] = Counter()
    if out is None:
        for results in scan(job, files, ray):
            sys.stdout.write("".join(map(json_line if as_json else text_line, results)))
            sys.stdout.flush()
            verdicts.update(result.verdict for result in results)
    else:
        from ridgeguard.bulk.output import ResultsFile
        from ridgeguard.progress import count

        identity = job.identity() + ascii((paths, Path.cwd())).encode()
        with ResultsFile(out, identity) as file:
            verdicts += file.earlier
            for results in count(scan(job, file.still_to_do(files), ray), "Files checked"):
                file.write(results)
                verdicts.update(result.verdict for result in results)
    if out or verdicts.total() > 1:
        _log.info(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict))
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
    any_sensor: options.AnySensor = False,
) -> None:
    """Score a list of images by the LivDet competitions' protocol."""
    from ridgeguard.bulk.livdet import run_protocol
    from ridgeguard.detector import Detector
    from ridgeguard.files import check_output

    for file in filter(None, (outputfile, embeddingsfile)):
        check_output(file, [model, inputfile])
    run_protocol(Detector.load(model, any_sensor=any_sensor), inputfile, outputfile, embeddingsfile)
