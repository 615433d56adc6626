"""What a worker process does with a request. A decoder's crash there takes only that process."""

import base64
from dataclasses import dataclass
from functools import cached_property

from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File

from ridgeguard.detector import Detector
from ridgeguard.detector.pictures import to_png
from ridgeguard.formats import MAX_BYTES, MAX_PRINTS
from ridgeguard.model import Model
from ridgeguard.runtime import Device
from ridgeguard.service.answers import Judged, Refusal


@dataclass(frozen=True, repr=False)
class Job:
    body: bytes
    raw_size: tuple[int, int] | None = None
    explain: bool = False
    touch: bool = False
    form: str | None = None
    """The content type, if the body is a form."""


@dataclass(repr=False)
class Worker:
    model: bytes
    device: Device

    @cached_property
    def detector(self) -> Detector:
        return Detector(Model.from_bytes(self.model), device=self.device)

    def __call__(self, job: Job) -> Judged:
        if job.explain:
            return [
                (result, None if picture is None else base64.b64encode(to_png(picture)).decode())
                for result, picture in self.detector.explain(job.body, raw_size=job.raw_size)
            ]
        if job.touch:
            frames = _files_of(job.body, job.form) if job.form else [job.body]
            return [(self.detector.check_touch(frames, raw_size=job.raw_size), None)]
        return [(each, None) for each in self.detector.check_all(job.body, raw_size=job.raw_size)]


def _files_of(form: bytes, content_type: str) -> list[bytes]:
    files: list[bytes] = []
    ended: list[bool] = []

    def on_file(file: File) -> None:
        if len(files) == MAX_PRINTS:
            raise Refusal(413, f"the form holds more than the limit of {MAX_PRINTS} frames")
        file.file_object.seek(0)
        files.append(file.file_object.read())

    def on_field(_: Field) -> None:
        raise Refusal(400, "each part of the form must be a frame, sent as a file with a name")

    in_memory = {"MAX_MEMORY_FILE_SIZE": MAX_BYTES}  # or large prints would go to disk
    try:
        parser = create_form_parser(
            {"Content-Type": content_type.encode("latin-1")}, on_field, on_file, in_memory
        )
        parser.on_end = lambda: ended.append(True)
        parser.write(form)
    except FormParserError:
        raise Refusal(400, "the form is not valid multipart/form-data") from None
    if not (ended and files):
        raise Refusal(400, "the form is cut short, or holds no frame")
    return files
