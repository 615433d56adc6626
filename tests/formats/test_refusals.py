import os
import subprocess
import sys

import numpy as np
import pytest
from formats.samples import iso_2011, pgm, png, ridges, saved, tiff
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


@pytest.mark.parametrize("name", ["JPEG", "progressive", "JPEG2000"])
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
        (tiff(PIXELS).replace(b"\1\1\3\0\1\0\0\0d", b"\1\1\3\0\1\0\0\0z"), "strips are missing"),
        (pgm(PIXELS, 100), "above its stated maximum"),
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


def test_limits_apply_before_decoding(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    # None of these images could be decoded, so a LimitError shows that none was tried.
    for source in (
        tmp_path / "huge",
        png(20_000, 20_000, []),
        np.broadcast_to(np.nan, (20_000, 20_000)),
        iso_2011([(1, png(7000, 7000, []))] * 2, (7000, 7000), 6),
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
