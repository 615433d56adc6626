"""The program that `wsq_process` starts: jobs on standard input, pixels on standard output.

Any failure ends it with no answer. It imports next to nothing, so it starts in milliseconds.
"""

import faulthandler
import os
import struct
import sys
from types import ModuleType

JOB = "<QIIBd"  # bytes that follow, width, height, ratio (0 to decode only), seconds allowed
READY = b"ready"
FLAG = "--ridgeguard-wsq-helper"

is_in_executable = False
"""Whether this frozen program serves WSQ when it is started with `FLAG`."""

# A Huffman table with a single code, then a block that holds one zero coefficient.
ONE_MORE_COEFFICIENT = b"\xff\xa6\0\x14\7\1" + bytes(15) + b"\1" + b"\xff\xa3\0\3\7\x7f"
TOO_MANY_COEFFICIENTS = "-51"


def freeze_support() -> None:
    """A frozen program has no Python to start, so it starts itself. Call this before all else."""
    global is_in_executable
    is_in_executable = True
    if sys.argv[1:] == [FLAG]:
        serve()
        os._exit(0)


def serve() -> None:
    import _wsq

    # By number, as a program with no console has no `sys.stdin`.
    jobs, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the codec prints must not mix with the pixels
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would put a print on disk

    answers.write(READY)
    answers.flush()
    while header := jobs.read(struct.calcsize(JOB)):
        length, width, height, ratio, seconds = struct.unpack(JOB, header)
        data = jobs.read(length)
        # The codec keeps its tables in globals, so each image gets a fresh copy of the process.
        if sys.platform != "win32" and (child := os.fork()):
            if os.waitpid(child, 0)[1]:
                return
            continue
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)  # fires even inside C
        if ratio:
            data = _wsq.compress(data, height, width, ratio)
        elif not _is_complete(_wsq, data):
            os._exit(1)
        pixels, *size, _ = _wsq.decompress(data)
        if size != [width, height]:
            os._exit(1)
        answers.write(pixels)
        answers.flush()
        os._exit(0)


def _is_complete(codec: ModuleType, data: bytes) -> bool:
    """The decoder refuses too many coefficients, but makes up for too few with stale memory.

    So a complete image is one that has no room for one more.
    """
    try:
        codec.decompress(data[:-2] + ONE_MORE_COEFFICIENT + data[-2:])
    except Exception as error:
        return str(error).endswith(TOO_MANY_COEFFICIENTS)
    return False


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    serve()
