import re
from dataclasses import replace
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import browser_page, run, write_prints

import ridgeguard
from ridgeguard.card import Curve, LossPoint
from ridgeguard.evaluation import Trial, write_scores
from ridgeguard.model import Model
from ridgeguard.simulate import write_tree

STORED = Path(__file__).parents[1] / "stored/format-1-adapted.model"


@pytest.fixture(scope="module")
def page():
    with browser_page() as page:
        page.context.set_offline(True)
        yield page


@pytest.fixture(scope="module")
def two_sensors(tmp_path_factory):
    """Gate lets in 12 of 120 spoofs and Door none, so that pooling them shows 5%."""
    folder = tmp_path_factory.mktemp("scores")
    trials = [
        Trial(
            f"/home/ann/{sensor}/{material or 'Live'}/{n}.png",
            not material,
            material,
            score,
            str(n % 12),
            sensor,
            "12ab",
        )
        for sensor, passing in (("Door", 0), ("Gate", 12))
        for material in (None, "Latex")
        for n in range(120)
        for score in [0.9 if not material else 0.6 if n < passing else 0.1]
    ]
    trials[0] = replace(trials[0], score=None, code="faint")
    write_scores(folder / "s.csv", trials)
    ridgeguard.evaluate_scores(folder / "s.csv", report=folder / "report.html")
    return folder / "report.html"


def test_it_opens_offline_with_every_section(page, tmp_path):
    stored = Model.load(STORED)
    points = [LossPoint(step=1, loss=0.7), LossPoint(step=2, loss=0.3, validation_loss=0.4)]
    card = stored.card.model_copy(update={"curves": [Curve(name="SimA", points=points)]})
    detector = ridgeguard.Detector(replace(stored, card=card))
    tree = write_tree(tmp_path / "tree", per_class=4, sensors=["SimA", "SimC"], seed=7)
    ridgeguard.evaluate(detector, tree, report=tmp_path / "r.html", save_charts=tmp_path / "charts")
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.goto((tmp_path / "r.html").as_uri())
    assert [title for title in page.locator("h2").all_inner_texts() if title != "Errors"] == [
        *("No decision", "Summary", "Spoofs", "Threshold", "Standard rates", "Model", "Adapting"),
        *("Training", "Features", "Prints", "Undecided prints", "Terms"),
    ]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == problems == []
    text = page.inner_text("body")
    for line in ("Simulated prints", detector.id, *card.notices(), "No spoof was judged on SimC"):
        assert line in text
    assert str(tmp_path) not in page.content()
    drawings, documents = (sorted(tmp_path.glob(f"charts/*.{kind}")) for kind in ("svg", "pdf"))
    assert len(drawings) == len(documents) == page.locator("img.chart").count()
    assert all(file.read_bytes().startswith(b"%PDF") for file in documents)
    [loss] = [ElementTree.parse(file) for file in drawings if "loss" in file.name]
    assert {"training", "validation"} <= {node.text for node in loss.iter()}


def test_it_leads_with_the_worst_sensor_and_gives_its_way_out(page, two_sensors):
    page.goto(two_sensors.as_uri())
    assert re.match(r"Spoofs accepted.*10.0% \(12 of 120.*on Gate", page.inner_text("li"))
    assert "12ab" in (facts := page.inner_text(".facts")) and str(date.today().year) in facts
    row = page.locator("table:has-text('Thresholds for Gate') tr:has-text('1% of spoofs')")
    assert re.search(r"\t0.75\t0.0% \(0 of 120.*\t0.0% \(0 of 120", row.inner_text())
    assert "ridgeguard tune" in page.inner_text("code")


def test_it_names_every_error_and_undecided_print_but_no_machines_folders(two_sensors):
    html = two_sensors.read_text()
    assert all(f">Gate/Latex/{n}.png<" in html for n in range(12)) and ">Door/Live/0.png<" in html
    assert "home/ann" not in html


def test_it_explains_every_abbreviation(page, two_sensors):
    page.goto(two_sensors.as_uri())
    used = set(re.findall(r"\b(?:[A-Z]{3,}|Ferr[A-Z][a-z]+)", page.inner_text("body")))
    explained = set(re.findall(r"[A-Za-z]+", " ".join(page.locator("dt").all_inner_texts())))
    assert used - explained == {"MODEL", "DATA", "NEW", "ISO", "IEC", "SVG", "PDF"}


def test_its_charts_can_be_saved_from_the_page(page, two_sensors):
    page.goto(two_sensors.as_uri())
    for kind, opening in (("SVG", b"<?xml"), ("PDF", b"%PDF")):
        with page.expect_download() as saved:
            page.click(f"figcaption a:text('{kind}')")
        assert saved.value.path().read_bytes().startswith(opening)


def test_it_fits_a_phone_and_prints_whole(page, two_sensors):
    page.goto(two_sensors.as_uri())
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 inside its margins
    page.emulate_media(media="print")
    parts = "[...document.querySelectorAll('.part')]"
    is_whole = "p => getComputedStyle(p).breakInside == 'avoid' && p.scrollWidth <= p.clientWidth"
    assert page.evaluate(f"{parts}.every({is_whole})")
    page.emulate_media(media="screen")


@pytest.mark.parametrize("asked", [False, True])
def test_real_prints_appear_only_on_request(tmp_path, asked):
    folder = tmp_path / "<i>$x$"  # nothing shows these to be simulated, and the labels are swapped
    write_prints(folder / "live", "SimA", 2, "Latex")
    write_prints(folder / "fake/<script>", "SimA", 2)
    ridgeguard.evaluate(STORED, folder, report=tmp_path / "report.html", show_prints=asked)
    html = (tmp_path / "report.html").read_text()
    assert (">Prints</h2>" in html) is (': spoofs accepted">' in html) is asked
    assert ("data:image/png" in html) is asked
    assert "<script>" not in html and "<i>" not in html and "&lt;script&gt;" in html


def test_a_score_file_of_live_prints_alone_has_a_report(tmp_path):
    (tmp_path / "scores.csv").write_text("label,score\nlive,70\nlive,20\nlive,nan\n")
    run("evaluate", "--scores", "scores.csv", "--threshold", 50, "--report", "r.html", cwd=tmp_path)
    html = (tmp_path / "r.html").read_text()
    assert "live prints rejected, 1 of 1" in html and "No spoof was judged" in html


def test_a_folder_name_that_is_not_text_still_gets_its_charts(tmp_path):
    names = ["g\udce9latine\x01"] * 2
    ridgeguard.evaluate_scores(
        [1, 0], ["live", "spoof"], materials=names, sensors=names, save_charts=tmp_path
    )
    texts = {
        node.text for file in tmp_path.glob("*.svg") for node in ElementTree.parse(file).iter()
    }
    assert {"g?latine?", "g?latine?: 0 of 1"} <= texts
