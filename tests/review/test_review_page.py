import pytest

from semuq import Scorer
from semuq._labels.verdict_file import VerdictFile
from support.browser import FITS, MARKUP, chromium, shows, visiting
from support.reviewing import desk_for, reviewing, unlabelled, write_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rows.jsonl"


def press(page, key):
    tally = page.inner_text("#tally")
    page.keyboard.press(key)
    page.locator("#tally", has_not_text=tally).wait_for()


def test_by_keyboard_alone_from_the_first_label_to_the_calibration(browser, path):
    truth = unlabelled(path)
    with reviewing(desk_for(path)) as client, visiting(browser, client.url) as page:
        shows(page, "#needed", "36 more labels")
        first = page.inner_text("#question")
        assert "uncertainty" not in page.inner_text("body").lower()
        press(page, "s")
        assert "counts as wrong" in page.inner_text("#said")
        page.reload()
        shows(page, "#tally", "1 skipped")
        press(page, "u")
        assert page.inner_text("#question") == first
        while page.locator("#finish").is_hidden():
            press(page, truth[page.inner_text("#question")][0])
        assert "at most 30% of accepted answers are wrong" in page.inner_text("#finish")
        page.keyboard.press("Enter")
        shows(page, "#written", "cal.json")
    assert path.with_name("cal.json").exists()


def test_two_tabs_follow_each_other_and_a_lost_verdict_is_never_called_saved(browser, path):
    unlabelled(path, 5)
    with reviewing(desk_for(path)) as client, visiting(browser, client.url) as page:
        other = page.context.new_page()
        other.goto(client.url)
        first = page.inner_text("#question")
        assert other.inner_text("#question") == first
        press(page, "w")
        shows(other, "#said", "moved on")
        second = page.inner_text("#question")
        assert other.inner_text("#question") == second != first

        page.context.set_offline(True)
        page.keyboard.press("r")
        shows(page, "#error", "Not saved")
        assert page.inner_text("#question") == second
        page.context.set_offline(False)
        shows(page, "#error", "The server is back")
        press(page, "r")
        assert page.locator("#error").is_hidden()
    assert [entry.verdict for entry in VerdictFile(path).read()] == ["wrong", "right"]


def test_on_a_phone_passages_are_marked_and_text_stays_text(browser, path):
    passages = [f"{MARKUP} {'x' * 200}", "🙂🙂 Hello. The tower opened in 1932."]
    row = {"question": MARKUP, "answer": "The tower opened in 1957.", "context": passages}
    desk = desk_for(write_rows(path, [row | {"gold": MARKUP}]), Scorer("ground"), order="doubtful")
    phone = {"width": 320, "height": 560, "has_touch": True, "is_mobile": True}
    with (
        reviewing(desk, api_key="sesame") as client,
        visiting(browser, client.url, "/#sesame", **phone) as page,
    ):
        assert page.inner_text("#question") == page.inner_text("#gold") == MARKUP
        assert page.locator("img, b").count() == 0
        assert page.locator("#passages mark").all_inner_texts() == ["The tower opened in 1932."]
        assert "never count towards a guarantee" in page.inner_text("#progress")
        assert page.evaluate(FITS)
        assert page.locator("#marks").bounding_box()["y"] < 560 - 44
        page.tap("[data-verdict=wrong]")
        shows(page, "#card", "No answer is left")
    assert [(e.verdict, e.kind) for e in VerdictFile(path).read()] == [("wrong", "triage")]
