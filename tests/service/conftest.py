"""Real servers on loopback."""

import contextlib
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import httpx
import psutil
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from ridgeguard import Detector, read
from ridgeguard.simulate import render

MODEL = Path(__file__).parents[1] / "stored/format-1-adapted.model"


class Service(httpx.Client):
    def __init__(self, process, token):
        url = next(line for line in process.stderr if "Serving on" in line).split()[-1]
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False)
        self.process, self.token, self.url = psutil.Process(process.pid), token, url

    def check(self, body, **parameters):
        return self.post("/v1/check", content=body, params=parameters)

    def workers(self):
        workers = []
        for child in self.process.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                if "spawn_main" in str(child.cmdline()):
                    workers.append(child)
        return workers

    def metric(self, name, **labels):
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
            if sample.name == f"ridgeguard_{name}" and labels.items() <= sample.labels.items()
        )


@pytest.fixture(scope="session")
def serving():
    @contextlib.contextmanager
    def serving(*options, model=MODEL, token=None, limits=""):
        """`limits` is Python that shortens the service's limits, so that tests needn't wait."""
        script = "from ridgeguard.service import admission, connections, pool\n"
        script += f"from ridgeguard.cli import main\n{limits}\nmain()"
        command = [sys.executable, "-c", script, "serve", model, "--port", "0", *options]
        command += ["--token", token] if token else []
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                with Service(process, token) as service:
                    yield service
            finally:
                process.terminate()
            log = process.stderr.read()  # ends only once no worker is left
            assert "Traceback" not in log and "leaked" not in log, log

    return serving


@pytest.fixture(scope="session")
def service(serving):
    with serving("--workers", "2", "--max-bytes", "2000000") as service:
        yield service


@pytest.fixture(scope="session")
def guarded(serving):
    with serving("--workers", "1", "--queue", "0", token="a-token-for-tests") as service:
        yield service


@pytest.fixture(scope="session")
def served():
    """The detector that the services hold."""
    return Detector.load(MODEL)


@pytest.fixture(scope="session")
def png():
    def png(pixels):
        Image.fromarray(pixels).save(file := BytesIO(), "PNG")
        return file.getvalue()

    return png


@pytest.fixture(scope="session")
def finger(png):
    return png(render("SimA", None, 500))


@pytest.fixture(scope="session")
def cast(png):
    return png(render("SimA", "Latex", 500))


@pytest.fixture(scope="session")
def record(finger, cast):
    """An ANSI/NIST record of ten fingers, in which the left ring finger is a cast."""
    from formats.samples import ansi_nist, type_14

    size = read(finger)[0].pixels.shape[::-1]
    images = {position: cast if position == 9 else finger for position in range(1, 11)}
    return ansi_nist(*(type_14(*each, size, "PNG") for each in images.items()))
