"""The page, in a real browser."""

import pytest
from helpers import browser_page
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def page(browser, service):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(service.url)
    yield page
    page.close()
    assert not errors


@pytest.fixture(scope="module")
def files(finger, cast, record, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dropped")
    contents = {"live": finger, "<b>cast": cast, "card.an2": record, "notes.txt": b"no print"}
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return folder


def drop(page, *paths, text=None):
    """As the system does it, so that folders are folders."""
    items = [{"mimeType": "text/plain", "data": text}] if text else []
    data = {"items": items, "files": list(map(str, paths)), "dragOperationsMask": 1}
    box = page.locator("#drop").bounding_box()
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        place = {"x": box["x"] + 20, "y": box["y"] + 20}
        session.send("Input.dispatchDragEvent", {"type": step, "data": data, **place})


def verdicts(page):
    return expect(page.locator("article h3"))


def test_it_says_what_it_is_and_how_to_call_it(page, service, served):
    for words in (
        "live finger from a fake",
        f"Model {served.id} knows the sensors SimA",
        *served.card.notices(),
        f"curl --data-binary @print.png {service.url}/v1/check",
    ):
        expect(page.locator("body")).to_contain_text(words)


def test_every_file_keeps_its_result(page, files):
    held = []
    page.route("**/v1/check*", lambda route: held.append(route), times=1)
    drop(page, files / "live", files / "notes.txt")
    drop(page, files / "<b>cast")
    expect(page.locator("article progress")).to_have_count(3)
    expect(page.locator("article").nth(1)).to_contain_text("Waiting for the service")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    verdicts(page).to_have_text(["spoof", "live", "error"])
    page.set_input_files("#file", files / "live")
    verdicts(page).to_have_text(["live", "spoof", "live", "error"])
    expect(page.locator("article.spoof")).to_contain_text("<b>cast")
    assert page.locator("article.spoof img").evaluate("image => image.decode().then(() => true)")


def test_dragging_a_picture_or_text_changes_nothing(page, files):
    drop(page, files / "live")
    verdicts(page).to_have_text(["live"])
    before = page.inner_html("#results")
    drop(page, text="some words")
    page.drag_and_drop("article img", "#drop")
    assert page.inner_html("#results") == before


def test_a_wrong_token_is_refused_and_the_file_is_sent_again(page, guarded, files):
    page.goto(guarded.url)
    drop(page, files / "live")
    expect(page.locator("article")).to_contain_text("needs its token")
    page.fill("#token", "wröng şifre")
    page.press("#token", "Enter")
    expect(page.locator("#token-state")).to_contain_text("Refused")
    expect(page.locator("article")).to_contain_text("Refused")
    page.fill("#token", guarded.token)
    page.press("#token", "Enter")
    verdicts(page).to_have_text(["live"])
    expect(page.locator("#model")).to_contain_text("SimA")


def test_a_folder_is_called_a_folder(page, files):
    drop(page, files, files / "live")
    verdicts(page).to_have_text(["error", "live"])
    expect(page.locator("article.error")).to_contain_text("is a folder")


def test_a_service_that_hangs_times_out(page, service, files):
    page.clock.install()
    service.process.suspend()
    try:
        drop(page, files / "live")
        expect(page.locator("article")).to_contain_text("Waiting for the service")
        page.clock.fast_forward(91_000)
        expect(page.locator("article")).to_contain_text("no answer within 90 seconds")
    finally:
        service.process.resume()
    page.click("text=Try again")
    verdicts(page).to_have_text(["live"])


def test_a_proxys_error_is_not_a_verdict(page, files):
    page.route("**/v1/check*", lambda route: route.fulfill(status=502, body="<h1>live</h1>"))
    drop(page, files / "live")
    expect(page.locator("article.error")).to_contain_text("status 502")


def test_a_record_opens_on_its_own_verdict_on_a_phone(page, files):
    page.set_viewport_size({"width": 360, "height": 740})
    page.set_input_files("#file", files / "card.an2")
    verdicts(page).to_have_text(["spoof"])
    assert page.locator("summary").all_inner_texts()[:2] == [
        *("Left ring finger: spoof", "Right thumb: live")
    ]
    for words in ("9 of 10", "threshold 0.5", "red is fake and blue is live"):
        assert words in page.inner_text("article")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_frames_of_a_touch_get_one_verdict(page, files):
    page.check("#touch")
    drop(page, files / "live", files / "live")
    verdicts(page).to_have_text(["live"])
    expect(page.locator("article")).to_contain_text("live, live")
