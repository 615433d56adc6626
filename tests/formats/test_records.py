import csv
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from formats.samples import ansi_nist, iso_2005, iso_2011, ridges, saved, tagged, type_4, type_14
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgeguard.errors import ImageError
from ridgeguard.formats import read, wsq_available

FIRST, SECOND = ridges(), ridges(seed=1)
VIEWS = [(2, FIRST.tobytes()), (13, SECOND.tobytes())]
RECORDS = {
    "2005": iso_2005(VIEWS),
    "2011": iso_2011(VIEWS),
    "2011 certified": iso_2011(VIEWS, certified=True),
    "type 4": ansi_nist(tagged(2, {2: 0}), *(type_4(*view) for view in VIEWS)),
    "type 14": ansi_nist(*(type_14(*view) for view in VIEWS), tagged(14, {2: 3, 18: "4\x1fXX"})),
}
PUBLIC_SAMPLES = Path(__file__).parents[3] / "shared" / "formats"


@pytest.mark.parametrize("name", RECORDS)
def test_each_print_comes_with_its_position(name):
    found = read(RECORDS[name])
    assert [(each.position, each.ppi, each.is_single_finger) for each in found] == [
        (2, 500, True),
        (13, 500, False),
    ]
    np.testing.assert_array_equal([each.pixels for each in found], [FIRST, SECOND])


@pytest.mark.parametrize("kind", ["PNG", "JPEG2000"])
def test_the_record_states_the_resolution_not_the_image_inside(kind):
    image = saved(FIRST, kind, dpi=(300, 300))
    for record in (
        iso_2005([(1, image)], compression=6, unit=2, scale=394),
        iso_2011([(1, image)], compression=4, scale=1000),
        ansi_nist(type_14(1, image, compression="JP2L", unit=2, scale=394)),
        ansi_nist(type_4(1, image, compression=5), per_millimetre="39.37"),
    ):
        (found,) = read(record)
        assert found.ppi == 1000
        np.testing.assert_array_equal(found.pixels, FIRST)


def test_a_placeholder_resolution_is_no_resolution():
    assert read(iso_2011(VIEWS, scale=0))[0].ppi is None
    assert read(ansi_nist(type_14(*VIEWS[0], unit=0, scale=1)))[0].ppi is None


def test_several_views_of_one_finger():
    assert len(read(iso_2005([VIEWS[0]] * 3))) == 3


@pytest.mark.parametrize("depth", range(1, 17))
def test_packed_and_unpacked_samples(depth):
    pixels = ridges(13, 7)
    samples = (pixels.astype(int) << 8 >> (16 - depth)).astype(">u2")
    expected = pixels if depth >= 8 else np.rint(samples * (255 / (2**depth - 1)))
    packed = np.packbits(np.unpackbits(samples.view("u1")).reshape(-1, 16)[:, 16 - depth :])
    for compression, data in enumerate((samples if depth > 8 else samples.astype("u1"), packed)):
        (found,) = read(iso_2011([(1, data.tobytes())], (13, 7), compression, depth))
        np.testing.assert_array_equal(found.pixels, expected)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"FMR\0 20\0" + bytes(40), "minutiae template"),
        (b"FIR\x00030\0" + bytes(40), "unknown version"),
        (iso_2011([]), "no finger image"),
        (iso_2011([(1, saved(FIRST, "PNG"))], (60, 50), 6), "states 60x50"),
        (iso_2011([(1, b"nonsense")], compression=2), "not WSQ"),
        (iso_2011(VIEWS, depth=24), "24 bits"),
        (RECORDS["2011"][:12] + b"\0\1" + RECORDS["2011"][14:], "more than the 1 images"),
        (ansi_nist(tagged(9, {2: 0})), "only a minutiae template"),
        (ansi_nist(type_4(*VIEWS[0])) + type_4(*VIEWS[1])[1], "more records than it lists"),
        (ansi_nist(type_14("left", FIRST.tobytes())), "14.013"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(data, reason):
    with pytest.raises(ImageError, match=reason):
        read(data)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(list(RECORDS)), st.integers(0, 30_000))
def test_a_cut_record_is_always_refused(name, length):
    with pytest.raises(ImageError):
        read(RECORDS[name][: length % len(RECORDS[name])])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(list(RECORDS)), st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_an_altered_header_gives_prints_or_a_clear_error(name, offset, patch):
    data = bytearray(RECORDS[name])
    data[offset : offset + len(patch)] = patch
    with suppress(ImageError):
        assert read(data)[0].pixels.size == FIRST.size


@pytest.mark.skipif(not PUBLIC_SAMPLES.is_dir() or not wsq_available(), reason="needs the samples")
def test_public_samples():
    refusals = {"type3": "low-resolution", "type9-13": "latent", "iso19794-2": "minutiae"}
    with (PUBLIC_SAMPLES / "SOURCES.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for row in rows:
        path = PUBLIC_SAMPLES / row["file"]
        if not row["width"]:
            (reason,) = (text for start, text in refusals.items() if path.name.startswith(start))
            with pytest.raises(ImageError, match=reason):
                read(path)
            continue
        found = read(path, raw_size=(332, 533))
        assert ",".join(str(each.width) for each in found) == row["width"]
        assert ",".join(str(each.height) for each in found) == row["height"]
        states_ppi = path.parent.name in ("wsq", "iso19794-4", "ansi-nist") and row["ppi_in_file"]
        assert {each.ppi for each in found} == {int(row["ppi"]) if states_ppi else None}
    ours, reference = "wsq/sourceafis.wsq", "png/sourceafis_wsq_decoded.png"
    assert read(PUBLIC_SAMPLES / ours)[0].digest() == read(PUBLIC_SAMPLES / reference)[0].digest()


@pytest.mark.parametrize("product", [bytes(4), b"\0\x33\1\2"])
def test_ansi_incits_381(product):
    prints = ridges(), ridges(seed=1)
    data = iso_2005([(2, prints[0].tobytes()), (7, prints[1].tobytes())], product=product)
    found = read(data)
    assert [(each.position, each.ppi) for each in found] == [(2, 500), (7, 500)]
    np.testing.assert_array_equal([each.pixels for each in found], prints)
    with pytest.raises(ImageError, match="cut short"):
        read(data[:-1])
