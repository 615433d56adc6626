import pytest
from helpers import browser_page, run, write_prints

import ridgeguard


@pytest.fixture
def unmarked(tmp_path):
    """Prints that nothing shows to be simulated, with the labels swapped to make errors."""
    folder = tmp_path / "<i>$x$"
    write_prints(folder / "live", "SimA", 4, "Latex")
    write_prints(folder / "fake/<script>", "SimA", 4)
    return folder


def test_it_opens_offline_with_every_section(adapted, tree, tmp_path):
    ridgeguard.evaluate(adapted, tree, report=tmp_path / "report.html")
    with browser_page() as page:
        requests, problems = [], []
        page.context.set_offline(True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("h2").all_inner_texts() == [
            *("Sensors", "Rates", "Trade-off", "Scores", "Features", "Worst errors", "Prints")
        ]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert "Simulated prints" in page.inner_text(".warning")
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == problems == []


@pytest.mark.parametrize("asked", [False, True])
def test_real_prints_appear_only_on_request(model, unmarked, tmp_path, asked):
    ridgeguard.evaluate(model, unmarked, report=tmp_path / "report.html", show_prints=asked)
    page = (tmp_path / "report.html").read_text()
    assert (">Prints</h2>" in page) is asked
    assert ('alt="This model: spoofs accepted"' in page) is asked
    assert "<script>" not in page and "<i>" not in page and "&lt;script&gt;" in page


def test_a_score_file_of_live_prints_alone_has_a_report(tmp_path):
    (tmp_path / "scores.csv").write_text("label,score\nlive,70\nlive,20\nlive,nan\n")
    options = "--threshold", 50, "--report", "report.html"
    assert run("evaluate", "--scores", "scores.csv", *options, cwd=tmp_path).returncode == 0
    assert "live prints rejected, 1 of 1" in (tmp_path / "report.html").read_text()
