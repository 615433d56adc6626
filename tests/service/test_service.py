"""What the service answers."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import httpx
import numpy as np
import pytest
from helpers import run
from PIL import Image

from ridgeguard.simulate import render

FIELDS = "verdict", "score", "reason", "sensor", "code", "advice", "model"


def outcome(fields):
    return {name: fields[name] for name in FIELDS}


def test_each_request_gets_its_own_result(service, served, png):
    bodies = [
        png(render(sensor, material, subject))
        for sensor in ("SimA", "SimB", "SimC")
        for material in (None, "Latex")
        for subject in (500, 501, 502)
    ]
    bodies += [b"junk", png(np.full((200, 200), 255, np.uint8))]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(service.check, bodies))
    for answer, expected in zip(answers, served.check_many(bodies), strict=True):
        assert answer.status_code == (422 if expected.verdict == "error" else 200)
        (only,) = answer.json()["prints"]
        assert outcome(answer.json()) == outcome(only) == outcome(expected.to_dict())
    assert {a.json()["verdict"] for a in answers} == {"live", "spoof", "undecided", "error"}


def test_a_record_is_as_live_as_its_least_live_finger(service, record):
    answer = service.check(record).json()
    assert (answer["verdict"], answer["sensor"]) == ("spoof", "SimA")
    verdicts = {each["position"]: each["verdict"] for each in answer["prints"]}
    assert verdicts == dict.fromkeys(range(1, 11), "live") | {9: "spoof"}


@pytest.mark.parametrize(
    ("materials", "verdict"), [([None] * 3, "live"), (["Latex", None, "Latex"], "spoof")]
)
def test_a_touch_gets_one_verdict(service, served, png, materials, verdict):
    frames = [render("SimA", each, 500, take=take) for take, each in enumerate(materials)]
    frames.append(np.full_like(frames[0], 255))
    first, *others = map(Image.fromarray, frames)
    first.save(pages := BytesIO(), "TIFF", save_all=True, append_images=others)
    form = [("frame", png(frame)) for frame in frames]
    for answer in (
        service.post("/v1/check?touch=true", files=form).json(),
        service.check(pages.getvalue(), touch=True).json(),
    ):
        assert answer["verdict"] == verdict and len(answer["prints"]) == 1
        assert outcome(answer) == outcome(served.check_touch(frames).to_dict())


def test_refusals_are_errors_with_a_reason(service, finger):
    def touch(**body):
        return service.post("/v1/check?touch=true", **body)

    whole = httpx.Request("POST", service.url, files=[("frame", finger)] * 2)
    form = {"Content-Type": whole.headers["Content-Type"]}
    for answer, status, words in [
        (service.check(bytes(2_000_001)), 413, "limit"),
        (service.check(iter([bytes(1_500_000)] * 2)), 413, "limit"),
        (service.check(b"P5 90000 90000 255 "), 413, "limit"),
        (service.post("/v1/check", files={"file": finger}), 415, "form"),
        (service.check(finger, raw_size="wide"), 400, "wide"),
        (service.check(finger, explain="perhaps"), 400, "explain"),
        (service.check(finger, threshold=0.99), 400, "threshold"),
        (service.check(finger, touch=[True, False]), 400, "more than once"),
        (service.check(finger, touch=True, explain=True), 400, "picture"),
        (service.get("/v1/model?sensor=SimA"), 400, "sensor"),
        (touch(files={"frame": finger}, data={"threshold": 0.99}), 400, "must be a frame"),
        (touch(files=[("frame", b"x")] * 65), 413, "64 frames"),
        (touch(content=whole.read()[:-100], headers=form), 400, "cut short"),
        (touch(content=finger, headers=form), 400, "form"),
        (touch(content=finger, headers={"Content-Type": "multipart/mixed"}), 400, "not valid"),
        (service.post("/v1/check", headers={"Host": "rebound.example"}), 403, "loopback"),
        (service.get("/v1/check"), 405, "method"),
        (service.post("/check"), 404, "endpoint"),
    ]:
        body = answer.json()
        assert (answer.status_code, body["verdict"]) == (status, "error"), body
        assert words in body["reason"] and body["code"] and body["advice"]


def test_the_token_guards_all_but_health_and_descriptions(guarded):
    for token in ("", "Bearer wrong"):
        for call in ("POST /v1/check", "POST /v1/reload", "GET /v1/model", "GET /metrics"):
            answer = guarded.request(*call.split(), headers={"Authorization": token})
            assert (answer.status_code, answer.json()["code"]) == (401, "bad_token")


def test_other_addresses_need_a_token():
    done = run("serve", "any.model", "--host", "0.0.0.0")
    assert done.returncode == 2 and "RIDGEGUARD_TOKEN" in done.stderr


def test_a_bad_model_is_an_error_at_the_start(tmp_path):
    (tmp_path / "site.model").write_text("junk")
    done = run("serve", tmp_path / "site.model", "--port", "0")
    assert done.returncode == 2 and done.stderr.startswith("error:") and "damaged" in done.stderr


def test_it_describes_itself(service, served):
    model = service.get("/v1/model").json()
    assert [profile["name"] for profile in model["profiles"]] == ["SimA", "SimB", "SimD"]
    assert model["id"] == served.id and service.metric("model_info", id=served.id) == 1
    assert "never met a real spoof" in model["notices"][0]
    assert "503" in service.get("/openapi.json").json()["paths"]["/v1/check"]["post"]["responses"]


def test_metrics_count_scores_and_codes_by_sensor(service, finger, cast, png):
    def counts():
        return np.array(
            [
                service.metric("score_bucket", sensor="SimA", le="0.5"),
                service.metric("score_count", sensor="SimA"),
                service.metric("verdicts_total", sensor="SimA", verdict="live"),
                service.metric("codes_total", code="too_small"),
                service.metric("score_count", sensor="SimB"),
            ]
        )

    before = counts()
    for body in (finger, finger, cast, png(np.zeros((4, 4), np.uint8))):
        service.check(body)
    assert list(counts() - before) == [1, 3, 2, 1, 0]


def on_a_dirty_platen(pixels, subject):
    """A film that dims the print, and dust that stays in its place."""
    dust = np.random.default_rng(0).random(pixels.shape) < 0.01
    film = 0.75 * pixels + 0.25 * render("SimA", None, subject + 100).mean()
    return np.where(dust, 40, film).astype(np.uint8)


def test_a_dirty_platen_shows_as_drift_and_casts_as_an_attack(service, png):
    def seen_in_metrics(prints):
        def totals():
            names = "distance_sum", "distance_count"
            spoofs = service.metric("verdicts_total", sensor="SimA", verdict="spoof")
            return np.array([*(service.metric(name, sensor="SimA") for name in names), spoofs])

        before = totals()
        for pixels in prints:
            service.check(png(pixels))
        distance, count, spoofs = totals() - before
        assert count >= 0.75 * len(prints)
        return distance / count, spoofs / len(prints)

    subjects = range(500, 512)
    clean = [render("SimA", None, subject) for subject in subjects]
    usual, _ = seen_in_metrics(clean)
    drifted, false_alarms = seen_in_metrics(
        list(map(on_a_dirty_platen, clean, subjects, strict=True))
    )
    attacked, alarms = seen_in_metrics([render("SimA", "Latex", each) for each in subjects])
    assert max(usual, attacked) < 1 < drifted
    assert false_alarms <= 0.25 and alarms >= 0.75


def test_systemd_accepts_the_unit():
    unit = Path(__file__).parents[2] / "examples/ridgeguard.service"
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
