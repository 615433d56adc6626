"""A process that judges the files sent to it, so that a decoder's crash takes only itself.

Each message, either way, is a length and that many bytes. The first message in is the model;
after it, each request is a JSON message of options and then one of the file's bytes.
"""

import base64
import json
import os
import signal
import struct
import sys
from typing import IO, Any

from ridgeguard.detector import Detector, least_live
from ridgeguard.detector.pictures import to_png
from ridgeguard.model import Model

LENGTH = struct.Struct("<Q")


def answer(detector: Detector, data: bytes, options: dict[str, Any]) -> dict[str, Any]:
    raw_size = tuple(options["raw_size"]) if options["raw_size"] else None
    if options["explain"]:
        explained = detector.explain(data, raw_size=raw_size)
    else:
        explained = [(result, None) for result in detector.check_all(data, raw_size=raw_size)]
    prints = [result.to_dict() for result, _ in explained]
    for entry, (_, picture) in zip(prints, explained, strict=True):
        del entry["path"]
        if picture is not None:
            entry["picture"] = base64.b64encode(to_png(picture)).decode()
    worst = least_live(result for result, _ in explained)
    fields = {name: prints[worst.index][name] for name in ("verdict", "score", "reason", "sensor")}
    return {**fields, "prints": prints, "past_limits": worst.past_limits}


def _receive(requests: IO[bytes]) -> bytes:
    header = requests.read(LENGTH.size)
    if len(header) < LENGTH.size:
        sys.exit(0)
    return requests.read(*LENGTH.unpack(header))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server decides when to stop
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    detector = Detector(Model.from_bytes(_receive(requests)), device=sys.argv[1])  # type: ignore[arg-type]
    for index in range(len(detector.model.networks)):
        detector.session(index)
    reply = b"{}"
    while True:
        replies.write(LENGTH.pack(len(reply)) + reply)
        replies.flush()
        options = json.loads(_receive(requests))
        reply = json.dumps(answer(detector, _receive(requests), options)).encode()


if __name__ == "__main__":
    main()
