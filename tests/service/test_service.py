"""Against real servers on loopback."""

import contextlib
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from helpers import COMMAND, browser_page, run, wait_until

TOKEN = "a-token-for-tests"


@contextlib.contextmanager
def serving(model, *options):
    command = [*COMMAND, "serve", model, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                assert client.get("/health").json()["status"] == "ok"
                client.workers = psutil.Process(server.pid).children
                yield client
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="module")
def client(model):
    with serving(model, "--workers", "2", "--max-bytes", "200000") as client:
        yield client


@pytest.fixture(scope="module")
def guarded(model):
    with serving(model, "--workers", "1", "--queue", "0", "--token", TOKEN) as client:
        yield client


def test_each_request_gets_its_own_result(client, detector, live, spoofs):
    bodies = [path.read_bytes() for path in live + spoofs] + [b"junk"] * 3
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda body: client.post("/v1/check", content=body), bodies))
    for answer, expected in zip(answers, detector.check_many(bodies), strict=True):
        assert answer.status_code == (422 if expected.verdict == "error" else 200)
        assert (answer.json()["verdict"], answer.json()["score"]) == (
            expected.verdict,
            expected.score,
        )


def test_refusals_are_errors_with_a_reason(client):
    answers = [
        client.post("/v1/check", content=bytes(200_001)),
        client.post("/v1/check", content=iter([bytes(150_000)] * 2)),
        client.post("/v1/check", content=b"P5 90000 90000 255 "),
        client.post("/v1/check", files={"file": b"print"}),
        client.post("/v1/check?raw_size=wide", content=b"x"),
        client.post("/v1/check?explain=perhaps", content=b"x"),
        client.post("/v1/check", content=b"x", headers={"Host": "rebound.example"}),
    ]
    assert [answer.status_code for answer in answers] == [413, 413, 413, 415, 400, 400, 403]
    assert all(a.json()["verdict"] == "error" and a.json()["reason"] for a in answers)


def test_a_crash_costs_one_request(guarded, live):
    def post():
        headers = {"Authorization": f"Bearer {TOKEN}"}
        return guarded.post("/v1/check", content=live[0].read_bytes(), headers=headers)

    (worker,) = guarded.workers()
    worker.suspend()
    with ThreadPoolExecutor() as pool:
        doomed = pool.submit(post)
        wait_until(lambda: "ridgeguard_requests 1" in metrics(guarded))
        refused = post()
        worker.kill()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert doomed.result().status_code == 500
    assert post().json()["verdict"] == "live"
    assert "ridgeguard_workers_lost 1" in metrics(guarded)


def metrics(client):
    return client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text


def test_a_client_that_hangs_up_frees_its_place(guarded):
    head = f"POST /v1/check HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n"
    with socket.create_connection((guarded.base_url.host, guarded.base_url.port)) as connection:
        connection.sendall(f"{head}Content-Length: 99\r\n\r\nhalf".encode())
        wait_until(lambda: "ridgeguard_requests 1" in metrics(guarded))
    assert wait_until(lambda: "ridgeguard_requests 0" in metrics(guarded), 10)


def test_the_token_guards_all_but_health_and_descriptions(guarded):
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert guarded.post("/v1/check", content=b"x", headers=headers).status_code == 401
        for path in ("/v1/model", "/metrics"):
            assert guarded.get(path, headers=headers).status_code == 401


def test_other_addresses_need_a_token(model):
    done = run("serve", model, "--host", "0.0.0.0")
    assert done.returncode == 2 and "RIDGEGUARD_TOKEN" in done.stderr


def test_it_describes_itself(client, live):
    client.post("/v1/check", content=live[0].read_bytes())
    assert client.get("/v1/model").json()["profiles"][0]["name"] == "SimA"
    assert "503" in client.get("/openapi.json").json()["paths"]["/v1/check"]["post"]["responses"]
    assert 'ridgeguard_verdicts_total{sensor="SimA",verdict="live"}' in metrics(client)


def test_the_page_shows_the_verdict_and_heat_map(guarded, live, spoofs):
    with browser_page() as page:
        page.goto(str(guarded.base_url))
        page.set_input_files("#file", spoofs[0])
        page.fill("#token", TOKEN)
        page.set_input_files("#file", spoofs[0])
        page.wait_for_selector("article.spoof img")
        assert page.locator("article img").evaluate("image => image.decode().then(() => true)")
        dropped = page.evaluate_handle(
            """bytes => {
                const dropped = new DataTransfer();
                dropped.items.add(new File([new Uint8Array(bytes)], "<b>print.png"));
                return dropped;
            }""",
            list(live[0].read_bytes()),
        )
        page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
        assert "<b>print.png" in page.inner_text("article.live")
