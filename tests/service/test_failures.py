"""The service stays up when workers die, clients stall and the model changes."""

import contextlib
import functools
import json
import select
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from formats.samples import saved
from helpers import wait_until

from ridgeguard import Detector

STORED = Path(__file__).parents[1] / "stored"
UPLOAD = b"POST /v1/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n\r\nhalf"


@pytest.fixture
def connect():
    with contextlib.ExitStack() as stack:

        def connect(service, first_words=b""):
            address = service.base_url.host, service.base_url.port
            connection = stack.enter_context(socket.create_connection(address, 30))
            connection.sendall(first_words)
            return connection

        yield connect


@pytest.fixture(scope="module")
def impatient(serving):
    limits = "connections._SECONDS_TO_ASK = admission._SECONDS_TO_UPLOAD = pool._SECONDS_A_FILE = 1"
    with serving("--workers", "1", limits=limits) as service:
        yield service


def last_words(connection):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while part := connection.recv(2**16):
            received += part
    return received


@functools.cache
def slow_to_decode():
    return saved(np.random.default_rng(0).integers(0, 256, (2400, 2400), np.uint8), "JPEG2000")


@contextlib.contextmanager
def decoding(service):
    """The only worker, at work on a large image, and the future of that request's answer."""
    (worker,) = service.workers()
    with ThreadPoolExecutor() as pool:
        busy = sum(worker.cpu_times()[:2]) + 0.1
        answer = pool.submit(service.check, slow_to_decode())
        wait_until(lambda: sum(worker.cpu_times()[:2]) > busy, 30)
        worker.suspend()
        yield worker, answer


def test_a_crash_costs_one_request(guarded, finger):
    lost = guarded.metric("workers_lost")
    with decoding(guarded) as (worker, doomed):
        refused, health = guarded.check(finger), guarded.get("/health")
        worker.kill()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert (refused.json()["code"], health.json()["status"]) == ("busy", "busy")
    assert (doomed.result().status_code, doomed.result().json()["code"]) == (500, "failed")
    assert guarded.check(finger).json()["verdict"] == "live"
    assert guarded.metric("workers_lost") == lost + 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_lets_requests_finish(serving, stop):
    with serving("--workers", "1") as service:
        with decoding(service) as (worker, answer):
            service.process.send_signal(stop)
            with pytest.raises(TimeoutError):
                answer.result(0.5)
            worker.resume()
        assert answer.result().status_code == 200
        wait_until(lambda: not worker.is_running(), 30)


def test_a_stalled_worker_is_replaced(impatient, finger):
    with decoding(impatient) as (worker, doomed):
        assert doomed.result().status_code == 500
    assert impatient.check(finger).json()["verdict"] == "live" and not worker.is_running()


def test_idle_workers_come_back_without_a_request(service):
    killed = service.workers()
    for worker in killed:
        worker.kill()
    wait_until(lambda: not any(worker.is_running() for worker in killed), 30)
    wait_until(lambda: service.get("/health").json() == {"status": "ok", "workers": 2}, 30)
    assert len(service.workers()) == 2


def test_requests_outlast_a_worker_that_died_idle(service, finger):
    service.workers()[0].kill()
    with ThreadPoolExecutor(8) as pool:
        assert {each.status_code for each in pool.map(service.check, [finger] * 40)} == {200}


def test_silent_connections_and_stalled_uploads_keep_nobody_out(serving, connect, finger):
    resource = pytest.importorskip("resource")
    files, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(files, 4096), most))
    # A client of its own: one with an idle connection could lose that just as it used it.
    with serving("--workers", "1") as service:
        first = connect(service)
        for _ in range(2000):
            connect(service)
        stalled = [connect(service, UPLOAD) for _ in range(100)]
        wait_until(lambda: service.metric("uploads") == 100, 30)
        assert service.check(finger).json()["verdict"] == "live"
        first.settimeout(0.5)
        assert last_words(first) == b""
        for each in stalled:  # or stopping would wait for them
            each.close()


def test_large_stalled_uploads_give_way(serving, connect, finger):
    with serving("--workers", "1", limits="admission._BYTES_IN_MEMORY = 800_100") as service:
        stalled = connect(service, UPLOAD + bytes(800_000))
        stalled.settimeout(10)
        while not select.select([stalled], [], [], 0.05)[0]:
            assert service.check(finger).json()["verdict"] == "live"
        assert last_words(stalled).split()[1] in (b"408", b"503")


def test_clients_that_stall_are_dropped(impatient, connect):
    silent, upload = connect(impatient), connect(impatient, UPLOAD)
    second = connect(impatient, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\nGET /hea")
    trickling = connect(impatient, b"GET /health HTTP/1.1\r\nHost: ")
    with pytest.raises(ConnectionError):
        wait_until(lambda: trickling.sendall(b"x"), 10)
    assert last_words(silent) == b""
    assert last_words(second).count(b"HTTP/1.1") == 1
    head, _, body = last_words(upload).partition(b"\r\n\r\n")
    assert b" 408 " in head and json.loads(body)["code"] == "timed_out"


def test_a_client_that_hangs_up_frees_its_place(service, connect):
    wait_until(lambda: service.metric("uploads") == 0, 10)
    with connect(service, UPLOAD):
        wait_until(lambda: service.metric("uploads") == 1, 10)
    wait_until(lambda: service.metric("uploads") == 0, 10)


def test_a_reload_drops_no_request_and_a_bad_model_is_not_taken(serving, served, finger, tmp_path):
    def keep_asking():
        answers = []
        while not done.is_set():
            answers.append(service.check(finger).json())
        return answers

    path, done = tmp_path / "site.model", threading.Event()
    shutil.copy(STORED / "format-1.model", path)
    old = Detector.load(path).id
    with serving("--workers", "1", model=path) as service, ThreadPoolExecutor() as pool:
        clients = [pool.submit(keep_asking) for _ in range(3)]
        try:
            path.write_bytes(path.read_bytes()[:5000])
            service.process.send_signal(signal.SIGHUP)
            wait_until(lambda: service.metric("failed_reloads"), 60)
            refused = service.post("/v1/reload")
            assert refused.status_code == 409 and "damaged" in refused.json()["reason"]
            assert service.check(finger).json()["model"] == old

            shutil.copy(STORED / "format-1-adapted.model", path)
            service.process.send_signal(signal.SIGHUP)
            wait_until(lambda: service.get("/v1/model").json()["id"] == served.id, 60)

            shutil.copy(STORED / "format-1.model", path)
            assert service.post("/v1/reload").json()["id"] == old
            assert service.check(finger).json()["model"] == old
        finally:
            done.set()
        answers = [answer for client in clients for answer in client.result()]
        assert {(a["verdict"], a["model"]) for a in answers} == {("live", old), ("live", served.id)}
        wait_until(lambda: len(service.workers()) == 1, 30)
