"""The example clients give the test vectors' verdicts with ONNX Runtime alone."""

import csv
import json
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import onnx
import pytest
from helpers import browser_page
from PIL import Image
from playwright.sync_api import expect

import ridgeguard

ROOT = Path(__file__).parents[2]
HEADERS = ROOT / ".onnxruntime_cache"
VERDICTS = {"1": "live", "0": "spoof", "-1": "undecided"}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "door.onnx"
    ridgeguard.export(ROOT / "tests/stored/format-1-adapted.model", path)
    return path


@pytest.fixture(scope="module")
def vectors(graph):
    return graph.with_name("door.onnx.vectors")


@pytest.fixture(scope="module")
def expected(vectors):
    rows = list(csv.DictReader((vectors / "expected.csv").read_text().splitlines()))
    assert {row["verdict"] for row in rows} == set(VERDICTS)
    return rows


def close_to(score):
    return pytest.approx(float(score), abs=1e-3, nan_ok=True)


@pytest.fixture(scope="module")
def c_client(graph, vectors, tmp_path_factory):
    """Built on conda-forge's header and the library in the onnxruntime wheel."""
    include = HEADERS / "include/onnxruntime/core/session"
    if not include.exists():
        if not shutil.which("micromamba"):
            pytest.skip("needs micromamba on PATH, to get ONNX Runtime's header")
        create = ["micromamba", "create", "-qy", "-p", HEADERS, "-c", "conda-forge", "--no-deps"]
        subprocess.run([*create, "onnxruntime-cpp=1.24.2=*cpu"], check=True)
    folder = tmp_path_factory.mktemp("c")
    (library,) = Path(find_spec("onnxruntime").origin).parent.glob("capi/libonnxruntime.so.*")
    (folder / "libonnxruntime.so.1").symlink_to(library)
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
    sources = [ROOT / "examples/c/check.c", "-isystem", include, library, f"-Wl,-rpath,{folder}"]
    subprocess.run(["cc", *strict, *sources, "-o", folder / "check"], check=True)
    options = {"cwd": vectors, "capture_output": True, "text": True}
    options["env"] = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=9"}
    return lambda *files: subprocess.run([folder / "check", graph, *files], **options)


def test_the_c_client(c_client, expected):
    done = c_client(*(row["file"] for row in expected))
    assert (done.returncode, done.stderr) == (1, "")
    for got, row in zip(csv.DictReader(done.stdout.splitlines()), expected, strict=True):
        assert got | {"score": float(got["score"])} == row | {"score": close_to(row["score"])}


def test_the_c_client_exits_with_0_only_on_live(c_client, vectors, expected, tmp_path):
    files = {VERDICTS[row["verdict"]]: vectors / row["file"] for row in expected}
    statuses = {verdict: c_client(file).returncode for verdict, file in files.items()}
    assert statuses == {"live": 0, "spoof": 1, "undecided": 1}
    live = files["live"].read_bytes()
    for content, status, words in [
        (b"P5\n# a scanner's name" + live[2:].replace(b" ", b"\n", 1), 0, ""),
        (live[:-1], 2, "cut short"),
        (b"P5 90000 90000 255 ", 2, "too large"),
        (b"P5 2 2 65535 12345678", 2, "8-bit"),
        (b"", 2, "PGM"),
    ]:
        (tmp_path / "print.pgm").write_bytes(content)
        done = c_client(tmp_path / "print.pgm")
        assert done.returncode == status and words in done.stderr


@pytest.fixture(scope="module")
def site():
    if not shutil.which("npm"):
        pytest.skip("needs npm on PATH")
    folder = ROOT / "examples/web"
    install = ["npm", "install", "--ignore-scripts", "--no-audit", "--prefer-offline"]
    subprocess.run(install, cwd=folder, check=True)
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_web_client_sends_nothing(site, graph, vectors, expected, tmp_path):
    metadata = {entry.key: entry.value for entry in onnx.load(graph).metadata_props}
    codes, advice, sensors = (
        [*json.loads(metadata[key]), ""] for key in ("codes", "advice", "sensors")
    )
    live = next(row for row in expected if row["verdict"] == "1")
    image = Image.open(vectors / live["file"])
    image.save(tmp_path / "grey.png")
    image.save(tmp_path / "grey.bmp")
    Image.new("RGB", (200, 200), "red").save(tmp_path / "red.png")
    (tmp_path / "cut.pgm").write_bytes((vectors / live["file"]).read_bytes()[:-1])
    files = [vectors / row["file"] for row in expected]
    files += [tmp_path / name for name in ("grey.png", "grey.bmp", "red.png", "cut.pgm")]

    with browser_page() as page:
        requests = []
        page.context.on("request", lambda request: requests.append(request.url))
        page.goto(site)
        page.set_input_files("#model", graph)
        expect(page.locator("#state")).to_contain_text(metadata["model"], timeout=120_000)
        assert all(url.startswith(site) for url in requests)
        requests.clear()
        page.set_input_files("#prints", files)
        expect(page.locator("#results tr")).to_have_count(len(files), timeout=120_000)
        *rows, red, cut = (
            row.locator("td").all_inner_texts() for row in page.locator("#results tr").all()
        )
        assert not requests

    for (_, verdict, score, *words), row in zip(rows, [*expected, live, live], strict=True):
        assert (verdict, float(score or "nan")) == (
            VERDICTS[row["verdict"]],
            close_to(row["score"]),
        )
        code, sensor = int(row["code"]), int(row["sensor"])
        assert words == [codes[code], sensors[sensor], advice[code]]
    assert red[1] == cut[1] == "error" and "grey" in red[-1] and "cut short" in cut[-1]
