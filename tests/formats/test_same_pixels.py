import base64

import cv2
import numpy as np
import pytest
from formats.samples import lossless_jpeg, pgm, png, ridges, saved, tiff
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ridgeguard.errors import ImageError
from ridgeguard.fingerprint import Fingerprint
from ridgeguard.formats import read

pytestmark = pytest.mark.filterwarnings("error")

WIDENINGS = {
    "x257": lambda p: p * 257,
    "<<8": lambda p: p << 8,
    "12 shifted": lambda p: p << 4,
    "12 scaled": lambda p: np.rint(p * (4095 / 255)),
    "10 shifted": lambda p: p << 2,
    "10 scaled": lambda p: np.rint(p * (1023 / 255)),
    "8 in 16": lambda p: p,
}


@pytest.fixture(params=[1, 5, 20], ids=["bright", "dark", "nearly black"])
def pixels(request):
    return ridges() // request.param


def assert_reads_as(source, pixels, **options):
    (found,) = read(source, **options)
    assert found.pixels.dtype == np.uint8
    assert found.ppi is None
    np.testing.assert_array_equal(found.pixels, pixels)


@pytest.mark.parametrize(
    ("kind", "modes"),
    [
        ("PNG", "L P RGB RGBA LA"),
        ("BMP", "L P RGB RGBA"),
        ("TIFF", "L P RGB RGBA LA I F"),
        ("JPEG2000", "L RGB RGBA LA"),
        ("PPM", "L RGB"),
    ],
)
def test_every_mode_in_every_lossless_container(pixels, kind, modes):
    for mode in modes.split():
        image = Image.fromarray(pixels).convert(mode)
        if mode.endswith("A"):
            image.putalpha(Image.fromarray(255 - pixels))
        assert_reads_as(saved(image, kind, dpi=(300, 300)), pixels)
        assert_reads_as(image, pixels)
        assert_reads_as(np.asarray(image), pixels)


@pytest.mark.parametrize("widening", WIDENINGS)
def test_every_way_to_fill_16_bits(pixels, widening):
    deep = WIDENINGS[widening](pixels.astype(np.uint16)).astype(np.uint16)
    colour = np.dstack([deep] * 3)
    for source in (
        *(deep, deep.astype(">u2"), deep.astype(np.int32), colour, Image.fromarray(deep)),
        *(saved(deep, kind) for kind in ("PNG", "TIFF", "JPEG2000")),
        saved(deep, "TIFF", compression="tiff_lzw"),
        *(tiff(deep, ">"), tiff(~deep, "<", photometric=0), tiff(~deep, ">", photometric=0)),
        pgm(deep, 65535),
        png(120, 100, np.dstack([deep, ~deep]).astype(">u2"), depth=16, colour=4),
        *(cv2.imencode(suffix, colour)[1].tobytes() for suffix in (".png", ".tif")),
        tiff(colour, ">", photometric=2),
        tiff(colour, photometric=2, planes=True),
        png(120, 100, np.dstack([colour, ~deep]).astype(">u2"), depth=16, colour=6),
    ):
        assert_reads_as(source, pixels)
    for order in "<>":
        assert_reads_as(deep.astype(f"{order}u2").tobytes(), pixels, raw_size=(120, 100))


@pytest.mark.parametrize("depth", [10, 12, 14, 16])
def test_true_deep_samples_keep_their_top_bits(depth):
    low = np.random.default_rng(0).integers(2 ** (depth - 8), size=(100, 120))
    deep = (ridges().astype(int) << (depth - 8) | low).astype(np.uint16)
    assert_reads_as(deep, ridges())
    for order in "<>":
        assert_reads_as(deep.astype(f"{order}u2").tobytes(), ridges(), raw_size=(120, 100))


def test_a_stated_depth_settles_a_dark_print(pixels):
    noisy = pixels.astype(np.uint16) << 4 | ridges(seed=1) >> 4
    assert_reads_as(pgm(noisy, 4095), pixels)
    rows = "\r\n# a comment\r\n".join(" ".join(map(str, row)) for row in noisy)
    assert_reads_as(f"P2\r\n120 100\r\n4095\r\n{rows}\r\n".encode(), pixels)


@pytest.mark.parametrize("table", [0x00, 0x10], ids=["standard", "NIST"])
def test_lossless_jpeg(table):
    assert_reads_as(lossless_jpeg(ridges(), table), ridges())


def test_base64_as_web_kits_give_it():
    data = saved(ridges(), "PNG")
    for text in (
        base64.b64encode(data),
        b"\xef\xbb\xbf" + base64.encodebytes(data).replace(b"\n", b"\r\n"),
        base64.urlsafe_b64encode(data).rstrip(b"="),
        b'"data:image/png;base64,%s"\n' % base64.b64encode(data),
    ):
        assert_reads_as(text, ridges())
    assert_reads_as(base64.b64encode(ridges().tobytes()), ridges(), raw_size=(120, 100))
    assert_reads_as(b"A" * 12_000, np.full((100, 120), 65), raw_size=(120, 100))


def test_two_pixels_a_byte_is_not_half_an_image():
    levels = ridges() >> 4
    packed = levels[:, ::2] << 4 | levels[:, 1::2]
    assert_reads_as(packed.tobytes(), levels * 17, raw_size=(120, 100))
    for pixels in (np.repeat(ridges(60), 2, axis=1), levels * 17):
        with pytest.raises(ImageError, match="6,000 bytes are none of these"):
            read(pixels[:50].tobytes(), raw_size=(120, 100))


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_few_greys(bits):
    indices, greys = ridges(121) >> (8 - bits), np.linspace(0, 255, 2**bits).astype(np.uint8)
    image = Image.fromarray(indices)
    image.putpalette(np.repeat(greys, 3).tobytes())
    assert_reads_as(saved(image, "PNG", bits=bits), greys[indices])
    rows = np.packbits(np.unpackbits(indices[..., None], 2)[..., -bits:].reshape(100, -1), 1)
    assert_reads_as(png(121, 100, rows, depth=bits), greys[indices])


def test_interlaced_png():
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
    rows = [row for y, x, dy, dx in [*passes, (1, 0, 2, 1)] for row in ridges()[y::dy, x::dx]]
    assert_reads_as(png(120, 100, rows, interlaced=True), ridges())
    with pytest.raises(ImageError, match="cut short"):
        read(png(120, 100, rows[:-9], interlaced=True))


def test_shuffled_palette_with_transparency(pixels):
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    image = Image.fromarray(np.argsort(order).astype(np.uint8)[pixels])
    image.putpalette(np.repeat(order, 3).tobytes())
    assert_reads_as(saved(image, "PNG", transparency=bytes(range(256))), pixels)


def test_white_is_zero_text_pgm_and_raw(pixels):
    assert_reads_as(tiff(~pixels, photometric=0), pixels)
    assert_reads_as(b"P2 120 100 255 " + " ".join(map(str, pixels.flat)).encode(), pixels)
    assert_reads_as(pixels.tobytes(), pixels, raw_size=(120, 100))
    assert_reads_as(saved(pixels, "PNG"), pixels, raw_size=(7, 7))


def test_arrays_of_any_type_and_layout(pixels):
    for array in (
        *((pixels / 255).astype(kind) for kind in ("f2", "f4", "f8")),
        *(pixels.astype(kind) for kind in ("f4", "i2", "i8")),
        np.asfortranarray(pixels),
        pixels[..., None],
    ):
        assert_reads_as(array, pixels)


def test_real_colour_is_the_same_from_a_file_and_an_array():
    colour = np.dstack([ridges(seed=seed) for seed in range(3)])
    expected = read(colour)[0].pixels
    assert_reads_as(saved(colour, "PNG"), expected)
    assert_reads_as(cv2.imencode(".png", colour[..., ::-1] * np.uint16(257))[1].tobytes(), expected)


def test_a_fingerprint_keeps_its_facts_and_not_the_callers_buffer():
    buffer = ridges()
    (found,) = read(Fingerprint(buffer, 1000, 13))
    buffer[:] = 0
    assert (found.ppi, found.position) == (1000, 13)
    np.testing.assert_array_equal(found.pixels, ridges())


def test_tiff_pages_are_prints_but_thumbnails_are_not():
    pages = [Image.fromarray(ridges(60 + seed, seed=seed)) for seed in range(3)]
    pages[1].encoderinfo = {"tiffinfo": {254: 1}}
    found = read(saved(pages[0], "TIFF", save_all=True, append_images=pages[1:]))
    assert [each.pixels.tobytes() for each in found] == [pages[0].tobytes(), pages[2].tobytes()]


def test_raw_of_the_wrong_size_says_both_sizes():
    with pytest.raises(ImageError, match=r"10,000 bytes.*12,000"):
        read(ridges().tobytes(), raw_size=(100, 100))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 240), st.integers(8, 255), st.sampled_from(list(WIDENINGS)))
def test_any_range_of_greys_survives_widening(darkest, span, widening):
    levels = np.arange(darkest, min(darkest + span, 255) + 1, dtype=np.uint16)[None]
    assert_reads_as(WIDENINGS[widening](levels).astype(np.uint16), levels)


@pytest.mark.parametrize("order", "<>")
def test_raw_byte_order_of_a_sensor_with_16_greys(order):
    pixels = ridges() // 16 * 17
    deep = (pixels.astype(np.uint16) << 4).astype(f"{order}u2")
    assert_reads_as(deep.tobytes(), pixels, raw_size=(120, 100))


def test_bmp_with_padded_rows_stored_either_way_up():
    pixels = ridges(121)
    data = saved(pixels, "BMP")
    assert_reads_as(data, pixels)
    assert_reads_as(data[:22] + (-100).to_bytes(4, "little", signed=True) + data[26:], pixels[::-1])
