import base64
import os
import struct
import subprocess
import sys

import cv2
import numpy as np
import pytest
from formats.samples import iso_2011, lossless_jpeg, pgm, png, ridges, run_length_bmp, saved, tiff
from PIL import Image, ImageFile

from ridgeguard.errors import ImageError, LimitError
from ridgeguard.formats import MAX_BYTES, MAX_PRINTS, read

PIXELS = ridges()
PAGE = Image.fromarray(PIXELS)
FILES = {kind: saved(PIXELS, kind) for kind in ("PNG", "BMP", "JPEG", "JPEG2000", "TIFF")} | {
    "progressive": saved(PIXELS, "JPEG", progressive=True),
    "tiled 2000": saved(PIXELS, "JPEG2000", tile_size=(32, 32), no_jp2=True),
    "LZW": saved(PIXELS, "TIFF", compression="tiff_lzw"),
    "two pages": saved(PIXELS, "TIFF", save_all=True, append_images=[PAGE]),
    "PGM": pgm(PIXELS, 255),
    "text PGM": b"P2 120 100 255 " + " ".join(map(str, PIXELS.flat)).encode(),
    "PBM": saved(PIXELS > 128, "PPM"),
    "lossless": lossless_jpeg(PIXELS),
    "colour BMP": saved(PAGE.convert("RGB"), "BMP"),
    "run-length BMP": run_length_bmp(PIXELS),
    "BigTIFF": saved(PIXELS, "TIFF", big_tiff=True),
    "base64": base64.b64encode(saved(PIXELS, "PNG")),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lenient_host", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_a_cut_file_is_refused_in_silence(name, lenient_host, monkeypatch, capfd):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient_host)
    data = FILES[name]
    assert read(data)
    for length in range(1, len(data) - 16, len(data) // 60):
        with pytest.raises(ImageError):
            read(data[:length])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["JPEG", "progressive", "lossless", "JPEG2000"])
def test_an_end_marker_does_not_mend_a_cut_file(name):
    for share in (0.3, 0.6, 0.9):
        with pytest.raises(ImageError, match="cut short"):
            read(FILES[name][: int(share * len(FILES[name]))] + b"\xff\xd9")


def test_whole_images_that_end_like_cut_ones_are_read():
    assert (read(saved(np.full((40, 40), 128, np.uint8), "JPEG"))[0].pixels == 128).all()
    assert not read(saved(np.zeros((40, 41), bool), "PNG"))[0].pixels.any()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"", "empty"),
        (b"BMX bikes are not prints at all", "not a known image format"),
        (png(120, 100, PIXELS[:50]), "cut short"),
        (FILES["PNG"][:500] + b"x" + FILES["PNG"][501:], "checksum"),
        (saved(PIXELS, "PNG", save_all=True, append_images=[PAGE.rotate(9)]), "animated"),
        (tiff(PIXELS).replace(b"\1\1\4\0\1\0\0\0d", b"\1\1\4\0\1\0\0\0z"), "strips are missing"),
        (pgm(PIXELS, 100), "above its stated maximum"),
        (cv2.imencode(".jp2", np.zeros((40, 40, 3), np.uint16))[1].tobytes(), "more than 8 bits"),
        (base64.b64encode(bytes(99)), "base64 text"),
        (FILES["base64"].decode(), "give base64 or a data URI as bytes"),
        (None, "NoneType"),
        ("nul\0byte", "not a valid path"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.full((9, 9), -1), "must lie in"),
        (np.zeros((9, 9), complex), "real numbers"),
        (np.zeros((0, 9)), "no pixels"),
        (np.zeros((3, 9, 9)), "shape"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "",
)
def test_bad_input_names_the_cause(source, reason):
    with pytest.raises(ImageError, match=reason):
        read(source)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_paths_that_are_no_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, reason in {"gone": "no such file", "": "folder", "pipe": "not a regular"}.items():
        with pytest.raises(ImageError, match=reason) as caught:
            read(tmp_path / name)
        assert tmp_path.name not in str(caught.value)


def test_content_decides_and_not_the_name(tmp_path):
    (tmp_path / "print.wsq").write_bytes(FILES["BMP"])
    np.testing.assert_array_equal(read(str(tmp_path / "print.wsq"))[0].pixels, PIXELS)


def jpeg_2000_stating(width, height, tile, mode="L"):
    data = saved(PAGE.convert(mode), "JPEG2000", no_jp2=True)
    return data[:8] + struct.pack(">6I", width, height, 0, 0, tile, tile) + data[32:]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_file_of_many_images_takes_little_more_memory_than_its_pixels(tmp_path):
    image = saved(np.zeros((2000, 2000, 3), np.uint8), "JPEG")
    (tmp_path / "card").write_bytes(iso_2011([(1, image)] * 20, (2000, 2000), 3))
    script = (
        "import sys; from ridgeguard.formats import read; read(sys.argv[1]);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    peak = 1024 * int(subprocess.check_output([sys.executable, "-c", script, tmp_path / "card"]))
    assert peak < 2 * 80e6 + 50e6


def test_limits_apply_before_decoding(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    # None of these images could be decoded, so a LimitError shows that none was tried.
    for source in (
        tmp_path / "huge",
        png(20_000, 20_000, []),
        np.broadcast_to(np.nan, (20_000, 20_000)),
        png(4000, 3001, []),
        iso_2011([(1, png(4000, 3000, []))] * 7, (4000, 3000), 6),
        jpeg_2000_stating(8900, 8900, tile=8900),
        jpeg_2000_stating(3000, 3000, tile=3000, mode="RGB"),
        jpeg_2000_stating(1000, 1000, tile=4),
        iso_2011([(1, png(9, 9, []))] * (MAX_PRINTS + 1), (9, 9), 6),
    ):
        with pytest.raises(LimitError, match="limit"):
            read(source)


def test_reading_a_png_loads_little(tmp_path):
    (tmp_path / "print.png").write_bytes(FILES["PNG"])
    script = (
        "import sys; from ridgeguard.formats import read; read(sys.argv[1]);"
        "print({'cv2', '_wsq', 'PIL.TiffImagePlugin', 'PIL.JpegImagePlugin'} & set(sys.modules))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "print.png"])
    assert loaded.strip() == b"set()"
