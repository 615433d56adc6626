"""Builders of files in every format, shared by the tests and by benchmarks/fuzz.py."""

import struct
import zlib
from io import BytesIO

import numpy as np
from PIL import Image


def ridges(width=120, height=100, seed=0):
    rows, columns = np.mgrid[:height, :width]
    waves = np.sin(np.hypot(rows - 30 - seed, columns - 50) * 0.7)
    noise = np.random.default_rng(seed).normal(0, 4, waves.shape)
    return np.clip(128 + 120 * waves + noise, 0, 255).astype(np.uint8)


def saved(image, kind, **options):
    file = BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        file, kind, **options
    )
    return file.getvalue()


def wsq(pixels):
    import _wsq

    return _wsq.compress(pixels.tobytes(), *pixels.shape, 15)


def pgm(samples, white):
    height, width = samples.shape
    body = samples.astype("u1" if white < 256 else ">u2").tobytes()
    return b"P5\n# scanner\n%d %d\n%d\n" % (width, height, white) + body


def png(width, height, rows, depth=8, colour=0, interlaced=False):
    """A PNG with right checksums, whatever its header claims."""
    chunks = (
        b"IHDR" + struct.pack(">IIBB2xB", width, height, depth, colour, interlaced),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def tiff(samples, order="<", photometric=1, planes=False):
    """One uncompressed strip for each plane, in layouts that Pillow can't write."""
    height, width, channels = np.atleast_3d(samples).shape
    samples = np.moveaxis(samples, 2, 0) if planes else samples[None]
    body = samples.astype(samples.dtype.newbyteorder(order)).tobytes()
    length = samples[0].nbytes
    tags = {256: [width], 257: [height], 258: [8 * samples.itemsize], 259: [1], 262: [photometric]}
    tags |= {273: range(8, 8 + len(body), length), 277: [channels], 278: [height]}
    tags |= {279: [length] * len(samples), 284: [1 + planes]}
    entries = b""
    for tag, values in tags.items():
        value = values[0] if len(values) == 1 else 8 + len(body)
        entries += struct.pack(f"{order}HHII", tag, 4, len(values), value)
        body += struct.pack(f"{order}{len(values)}I", *values)
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return start + body + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


def run_length_bmp(pixels):
    start = bytearray(saved(pixels, "BMP")[:1078])
    start[30] = 1
    runs = (np.c_[np.ones_like(row), row].tobytes() + bytes(2) for row in pixels[::-1])
    return bytes(start) + b"".join(runs) + b"\0\1"


def lossless_jpeg(pixels, table=0x10):
    """Each pixel is predicted from the left, and each size of difference has a 4-bit code."""
    values = pixels.astype(int)
    predicted = np.c_[np.r_[128, values[:-1, 0]], values[:, :-1]]
    bits = ""
    for difference in (values - predicted).ravel().tolist():
        size = abs(difference).bit_length()
        extra = f"{difference if difference > 0 else difference + 2**size - 1:0{size}b}"
        bits += f"{size:04b}{extra[:size]}"
    bits += "1" * (-len(bits) % 8)
    scan = int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")
    frame = struct.pack(">HHBHH4B", 0xFFC3, 11, 8, *pixels.shape, 1, 1, 0x11, 0)
    codes = b"\xff\xc4\0\x1c" + bytes([table, 0, 0, 0, 9, *[0] * 12, *range(9)])
    return b"\xff\xd8" + frame + codes + b"\xff\xda\0\x08\1\1\0\1\0\0" + scan + b"\xff\xd9"


def iso_2005(views, size=(120, 100), compression=0, depth=8, unit=1, scale=500, product=b""):
    """`views` are pairs of position and image bytes. With a `product` it is ANSI INCITS 381."""
    body = b"".join(
        struct.pack(">IBBBBBHHx", 14 + len(data), position, 1, 1, 80, 0, *size) + data
        for position, data in views
    )
    fingers = len({position for position, _ in views})
    header = product + struct.pack(">4xBB4HBB2x", fingers, unit, *[scale] * 4, depth, compression)
    return b"FIR\x00010\0" + (14 + len(header + body)).to_bytes(6) + header + body


def iso_2011(views, size=(120, 100), compression=0, depth=8, unit=1, scale=500, certified=False):
    body = b""
    for position, data in views:
        view = bytes(14) + b"\2" + bytes(10) + (b"\1abc" if certified else b"")
        view += struct.pack(">BBB4HBBB", position, 0, unit, *[scale] * 4, depth, compression, 0)
        view += struct.pack(">HHI", *size, len(data)) + data
        body += (4 + len(view)).to_bytes(4) + view
    header = struct.pack(">IHBB", 16 + len(body), len(views), certified, len(views))
    return b"FIR\x00020\0" + header + body


def tagged(kind, fields):
    body = b"".join(
        b"\x1d%d.%03d:%s" % (kind, tag, value if isinstance(value, bytes) else str(value).encode())
        for tag, value in fields.items()
    )
    start = b"%d.001:" % kind
    return kind, start + b"%08d" % (len(start) + 8 + len(body) + 1) + body + b"\x1c"


def type_4(position, data, size=(120, 100), compression=0):
    header = struct.pack(">BBB5sBHHB", 1, 0, position, b"\xff" * 5, 0, *size, compression)
    return 4, (18 + len(data)).to_bytes(4) + header + data


def type_14(position, data, size=(120, 100), compression="NONE", depth=8, unit=1, scale=500):
    fields = {2: 1, 6: size[0], 7: size[1], 8: unit, 9: scale, 10: scale, 11: compression}
    return tagged(14, fields | {12: depth, 13: position, 999: data})


def ansi_nist(*records, per_millimetre="19.69"):
    listed = "".join(f"\x1e{kind}\x1f01" for kind, _ in records)
    fields = {2: "0400", 3: f"1\x1f{len(records)}{listed}", 11: per_millimetre, 12: per_millimetre}
    return tagged(1, fields)[1] + b"".join(record for _, record in records)
