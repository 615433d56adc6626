"""The program that `wsq_process` starts: jobs on standard input, pixels on standard output.

Any failure ends it with no answer. It imports next to nothing, so it starts in milliseconds.
"""

import faulthandler
import os
import struct
import sys

JOB = "<QIIdd"  # bytes that follow, width, height, ratio (0 to decode only), seconds allowed


def serve(codec_folder: str) -> None:
    sys.path.append(codec_folder)
    import _wsq

    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the codec prints must not mix with the pixels
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would put a print on disk

    while header := sys.stdin.buffer.read(struct.calcsize(JOB)):
        length, width, height, ratio, seconds = struct.unpack(JOB, header)
        data = sys.stdin.buffer.read(length)
        # The codec keeps its tables in globals, so each image gets a fresh copy of the process.
        if sys.platform != "win32" and (child := os.fork()):
            if os.waitpid(child, 0)[1]:
                return
            continue
        faulthandler.dump_traceback_later(seconds, exit=True)  # fires even inside C
        if ratio:
            data = _wsq.compress(data, height, width, ratio)
        pixels, *size, _ = _wsq.decompress(data)
        if size != [width, height]:
            os._exit(1)
        answers.write(pixels)
        answers.flush()
        os._exit(0)


if __name__ == "__main__":
    serve(sys.argv[1])
