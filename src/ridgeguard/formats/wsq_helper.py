"""The program that `wsq_process` starts: jobs on standard input, pixels on standard output.

Any failure ends it with no answer. It imports next to nothing, so it starts in milliseconds.
"""

import faulthandler
import os
import struct
import sys
from types import ModuleType

JOB = "<QIIdd"  # bytes that follow, width, height, ratio (0 to decode only), seconds allowed

# A Huffman table with a single code, then a block that holds one zero coefficient.
ONE_MORE_COEFFICIENT = b"\xff\xa6\0\x14\7\1" + bytes(15) + b"\1" + b"\xff\xa3\0\3\7\x7f"
TOO_MANY_COEFFICIENTS = "-51"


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
            data = _encode(_wsq, data, width, height, ratio)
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


def _encode(codec: ModuleType, pixels: bytes, width: int, height: int, ratio: float) -> bytes:
    if ratio == 15:
        return bytes(codec.compress(pixels, height, width, ratio))
    # The wrapper ignores its ratio and always uses 15, so call the encoder beneath it.
    import ctypes

    output, length = ctypes.c_void_p(), ctypes.c_int()
    bit_rate = ctypes.c_float(0.75 * 15 / ratio)  # NIST's nominal rates: 0.75 is 15:1, 2.25 is 5:1
    if ctypes.CDLL(codec.__file__).wsq_encode_mem(
        ctypes.byref(output), ctypes.byref(length), bit_rate, pixels, width, height, 8, 500, None
    ):
        os._exit(1)
    return ctypes.string_at(output, length.value)


if __name__ == "__main__":
    serve(sys.argv[1])
