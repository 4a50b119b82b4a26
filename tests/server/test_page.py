import shutil
from contextlib import contextmanager

import pytest

from support.endpoint import completion
from support.needs import absent, need
from support.serving import is_sample, match_scorer, proxying, serving

pytestmark = pytest.mark.slow

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = '<img src="x" onerror="document.title=1"><b>Lima</b>'


@pytest.fixture(scope="module")
def browser():
    need("playwright")
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or absent("chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = [*OFFLINE, "--disable-gpu", "--disable-quic", "--no-first-run"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(scope="module")
def client():
    with serving() as client:
        yield client


@contextmanager
def visiting(browser, client, path="/", width=1200):
    """A page that must raise no error and load nothing from elsewhere."""
    errors, addresses = [], []
    with browser.new_context(viewport={"width": width, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(client.url + path)
        yield page
    assert errors == []
    assert all(address.startswith(f"{client.url}/") for address in addresses)


def score(page, samples, answer=""):
    page.fill("#answer", answer)
    page.fill("#samples", samples)
    page.click("#submit")
    return page.locator("#score, #error:visible").inner_text()


def test_by_keyboard_alone_pasted_answers_get_the_librarys_score_and_groups(browser, client):
    with visiting(browser, client) as page:
        for text in ["", "", "Capital of Peru?", "Lima", "Lima\nCusco\nLima\nLima", ""]:
            page.keyboard.press("Tab")
            page.keyboard.type(text)
        page.keyboard.press("Enter")
        result = match_scorer().score(["Lima", "Cusco", "Lima", "Lima"], "Capital of Peru?", "Lima")
        assert page.inner_text("#score") == f"{result.uncertainty:.2f}"
        assert page.locator("#groups .text").all_inner_texts() == ["Lima", "Cusco"]
        assert page.locator("#groups .count").all_inner_texts() == ["3 · 75%", "1 · 25%"]
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        assert page.locator("details[open] li").all_inner_texts() == ["Lima"] * 3


def test_the_doubtful_word_and_its_sentence_are_marked_even_after_emoji(browser, client):
    with visiting(browser, client) as page:
        story = "Ada 🙂🙂 built the tower. It opened in {}."
        score(page, "\n".join([story.format(1932)] * 3), story.format(1957))
        assert page.locator("mark").all_inner_texts() == ["1957"]
        assert page.locator(".doubtful").all_inner_texts() == ["It opened in 1957."]
        assert page.locator(".sentence").first.inner_text() == "Ada 🙂🙂 built the tower."


@pytest.mark.parametrize(
    "pasted", ['["Lima\\nPeru", "Lima\\nPeru", null]', "Lima\nPeru\n\nLima\nPeru\n", "Lima\nLima\n"]
)
def test_answers_can_be_lines_paragraphs_or_json(browser, client, pasted):
    with visiting(browser, client) as page:
        assert score(page, pasted) == "0.00"
        assert page.locator(".chip").first.inner_text() == "2 samples"


def test_no_score_and_errors_never_leave_an_old_score_showing(browser, client):
    with visiting(browser, client) as page:
        assert score(page, "Lima\nLima") == "0.00"
        assert score(page, "Lima") == "No score"
        assert "the limit is 128" in score(page, "Lima\n" * 200)
        assert page.locator("#score, #groups").count() == 0
        page.get_by_text("Ask the model").click()
        page.locator("#no-upstream").wait_for()


def test_asking_with_a_key_and_the_models_text_stays_text(browser):
    def script(request):
        return completion([MARKUP, MARKUP, "Cusco"]) if is_sample(request) else MARKUP

    access = {"api_key": "sesame"}
    with proxying(script, n=3, access=access) as (client, _), visiting(browser, client) as page:
        page.get_by_text("Ask the model").click()
        page.fill("#question", "Capital of Peru?")
        page.fill("#key", "sesame")
        page.press("#key", "Tab")
        page.locator("#models option[value=scripted]").wait_for(state="attached")
        page.press("#question", "Control+Enter")
        assert page.locator("#groups .text").first.inner_text() == MARKUP
        assert page.inner_text("#marked").startswith(MARKUP)
        assert page.locator("img, b").count() == 0


def test_nothing_overflows_a_phone(browser, client):
    fits = "document.documentElement.scrollWidth <= innerWidth"
    with visiting(browser, client, width=320) as page:
        page.click("#example")
        page.locator("mark").first.wait_for()
        assert page.evaluate(fits)
        score(page, f"{'x' * 300}\nLima", "y" * 300)
        assert page.evaluate(fits)
    with visiting(browser, client, "/docs", width=320) as page:
        assert page.locator("h2").first.inner_text() == "POST /v1/score"
        assert "Higher is less certain" in page.inner_text("#OutputRow")
        assert page.evaluate(fits)


def test_a_page_of_another_origin_cannot_reach_the_upstream(browser):
    send = """url => fetch(url, {method: "POST", mode: "no-cors", body: '{"messages": []}'})
        .then(() => true)"""
    with proxying(upstream_key="operators-key") as (client, upstream), browser.new_page() as page:
        page.goto(f"{upstream.url}/models")  # any other origin will do
        assert page.evaluate(send, f"{client.url}/v1/chat/completions")
        refused = 'semuq_request_duration_seconds_count{route="/v1/chat/completions",status="403"}'
        assert client.metric(refused) == 1
    assert upstream.requests == []
