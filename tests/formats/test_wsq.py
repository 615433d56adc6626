import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pebble
import pytest
from formats.samples import iso_2011, ridges, wsq

from ridgeguard.errors import ImageError, SettingsError
from ridgeguard.formats import compress, read, wsq_available, wsq_process

needs_wsq = pytest.mark.skipif(not wsq_available(), reason="the wsq package is not installed")


def loss(pixels, codec, level):
    result = compress(pixels, codec, level)
    assert (result.shape, result.dtype) == (pixels.shape, np.uint8)
    return np.abs(result - pixels.astype(float)).mean()


@needs_wsq
@pytest.mark.parametrize("size", [(120, 100), (97, 131), (81, 82), (203, 255)])
def test_wsq_decodes_as_the_library_does(size):
    import _wsq

    data = wsq(ridges(*size))
    (found,) = read(data)
    assert (found.width, found.height, found.ppi) == (*size, 500)
    assert found.pixels.tobytes() == _wsq.decompress(data)[0]
    assert read(iso_2011([(1, data)], size, 2, scale=1000))[0].ppi == 1000


@needs_wsq
@pytest.mark.parametrize("ending", [b"", b"\xff\xa1"])
def test_cut_wsq_is_refused_in_silence(ending, capfd):
    data = wsq(ridges())
    for length in range(10, len(data) - 4, len(data) // 15):
        with pytest.raises(ImageError, match="WSQ"):
            read(data[:length] + ending)
    assert read(data)
    assert capfd.readouterr() == ("", "")


@needs_wsq
def test_a_killed_or_slow_decoder_costs_at_most_one_image(monkeypatch):
    data, large = wsq(ridges()), wsq(ridges(1000, 1000))
    expected = read(data)[0].digest()
    for helper in wsq_process._idle:
        helper.kill()
        helper.wait()
    assert read(data)[0].digest() == expected
    with monkeypatch.context() as patch:
        patch.setattr(wsq_process, "SECONDS", 1e-4)
        patch.setattr(wsq_process, "SECONDS_PER_PIXEL", 0)
        with pytest.raises(ImageError, match="decoder failed"):
            read(large)
    assert read(data)[0].digest() == expected


@needs_wsq
def test_threads_get_their_own_prints():
    files = [wsq(ridges(seed=seed)) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        found = [prints[0].digest() for prints in pool.map(read, files)]
    assert found == [read(file)[0].digest() for file in files]


@needs_wsq
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_daemonic_workers_of_a_script_with_no_main_guard(tmp_path):
    for seed in range(6):
        (tmp_path / f"{seed}.wsq").write_bytes(wsq(ridges(seed=seed)))
    (tmp_path / "script.py").write_text(
        "import multiprocessing\n"
        "from ridgeguard.formats import read\n"
        "def digest(seed): return read(f'{seed}.wsq')[0].digest()\n"
        "expected = list(map(digest, range(6)))\n"
        "with multiprocessing.get_context('fork').Pool(2) as pool:\n"
        "    print(pool.map(digest, range(6), 1) == expected == list(map(digest, range(6))))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"True", b"")


@needs_wsq
def test_without_the_package_the_error_says_so(monkeypatch):
    monkeypatch.setattr(wsq_process, "find_spec", lambda name: None)
    monkeypatch.setattr(wsq_process, "_idle", [])
    assert not wsq_available()
    with pytest.raises(ImageError, match="'wsq' package"):
        read(wsq(ridges()))


@needs_wsq
def test_wsq_compresses_only_as_the_codecs_python_module_does():
    np.testing.assert_array_equal(compress(ridges(), "wsq", 15), read(wsq(ridges()))[0].pixels)
    with pytest.raises(SettingsError, match="the ratio 15"):
        compress(ridges(), "wsq", 5)


@needs_wsq
def test_a_program_that_is_not_python(monkeypatch, tmp_path):
    monkeypatch.setattr(wsq_process, "_idle", [])
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    assert read(wsq(ridges()))
    wsq_process._stop_idle()
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    with pytest.raises(ImageError, match="could not be started"):
        read(wsq(ridges()))
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(ImageError, match="freeze_support"):
        read(wsq(ridges()))


@needs_wsq
def test_pebble_workers():
    data = wsq(ridges())
    with pebble.ProcessPool(1, context=multiprocessing.get_context("spawn")) as pool:
        assert pool.schedule(read, [data]).result()[0].digest() == read(data)[0].digest()


@needs_wsq
def test_wsq_takes_small_and_flat_patches():
    assert 0 < loss(ridges(24, 40), "wsq", 15) < 30
    assert loss(np.full((96, 96), 200, np.uint8), "wsq", 15) == 0


def test_a_lower_jpeg_quality_loses_more():
    assert 0 < loss(ridges(), "jpeg", 90) < loss(ridges(), "jpeg", 30) < 30
    with pytest.raises(SettingsError, match="quality of 1 to 100"):
        compress(ridges(), "jpeg", 0)
