import json
import os
import re
import subprocess

import pytest

import semuq
from support.browser import FITS, MARKUP, chromium, shows, visiting
from support.calibrated import labelled_rows
from support.endpoint import DROP, HANG, Response, completion, error
from support.serving import is_sample, match_scorer, proxying, serving

pytestmark = pytest.mark.slow

WHEN = "When did the tower open?"
HTML = {"content-type": "text/html"}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def client():
    with serving() as client:
        yield client


def put(page, part, texts):
    boxes = page.locator(f"#{part} textarea")
    for _ in range(len(texts) - boxes.count()):
        page.locator(f"#{part} button", has_text="Add").dispatch_event("click")
    for box, text in zip(boxes.all(), [*texts, *[""] * boxes.count()], strict=False):
        box.fill(text)


def send(page):
    """Returns the verdict with its words, or the error."""
    page.keyboard.press("Control+Enter")
    return page.locator(".verdict, #error:visible").inner_text()


def score(page, samples, answer="", question=WHEN):
    page.fill("#question", question)
    page.fill("#answer", answer)
    put(page, "samples", samples)
    return send(page)


def ask(page):
    page.get_by_text("Ask the model").click()
    page.fill("#question", "Capital of Peru?")
    page.fill("#model", "scripted")


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def test_by_keyboard_alone_answers_of_several_paragraphs_get_a_verdict_in_words(browser, client):
    said = "Sure!\n\nThe tower opened in {}.\n\n\nHave a nice day.".format
    answer, samples = said(1888), [said(year) for year in (1887, 1889, 1887, 1888)]
    with visiting(browser, client.url) as page:
        for text in ["", "", WHEN, answer, samples[0], "", samples[1], "", samples[2], "", ""]:
            page.keyboard.press("Tab")
            page.keyboard.insert_text(text)
        page.keyboard.press("Enter")  # adds a box
        page.keyboard.insert_text(samples[3])
        assert re.fullmatch(r"Doubtful\s+3 of 4 disagree: 1887 or 1889", send(page))
        result = match_scorer().score(samples, WHEN, answer)
        assert page.inner_text("#score") == f"{result.uncertainty:.2f}"
        assert "From 0.5 up, an answer is doubtful" in page.inner_text("#summary")
        assert texts(page, "mark") == texts(page, ".focus") == ["1888"]
        for key in ["Tab"] * 6 + ["Enter"]:
            page.keyboard.press(key)
        assert page.locator("details[open] li").count() == 2


def test_nothing_typed_is_lost_and_a_stale_result_says_so(browser, client):
    def typed():
        return [box.input_value() for box in page.locator("#samples textarea").all()]

    with visiting(browser, client.url) as page:
        page.fill("#samples textarea >> nth=0", "1932\n1932\n1957")
        page.get_by_text("Split into 3 answers").click()
        assert score(page, typed(), "1932").startswith(("Supported", "Doubtful"))
        assert page.locator("#stale").is_hidden()
        page.get_by_label("Remove answer 2").click()
        assert typed() == ["1932", "1957"] and page.locator("#stale").is_visible()
        page.locator("#samples").get_by_text("Undo remove").click()
        assert page.locator("#stale").is_hidden()
        page.click("#example")
        shows(page, ".verdict", "1698")
        page.reload()
        page.get_by_text("Back to my text").click()
        shows(page, "#example", "Try an example")
        assert typed() == ["1932", "1932", "1957"]
        assert score(page, ["1932"]).startswith("No score")
        assert page.locator("#score, #groups").count() == 0
        page.get_by_text("Ask the model").click()
        page.locator("#no-upstream").wait_for()


def test_marks_are_right_in_any_script(browser, client):
    with visiting(browser, client.url) as page:
        for question, said, ours, theirs, way in [
            (WHEN, "Ada 👩‍👩‍👧🇵🇪 built the tower. It opened in {}.", "1957", "1932", "ltr"),
            ("日本の首都はどこですか？", "日本の首都は{}です。", "京都", "東京", "ltr"),
            ("ما هي عاصمة مصر؟", "Google تقول إن عاصمة مصر هي {}.", "أسوان", "القاهرة", "rtl"),
        ]:
            score(page, [said.format(theirs)] * 3, said.format(ours), question)
            assert texts(page, "mark") == [ours]
            assert page.get_attribute("#marked", "dir") == way
        score(page, ["It is Lima."] * 3, "<p>It is <b>Cusco</b>.</p>", "Capital of Peru?")
        assert texts(page, "mark") == ["Cusco"]
        halves = """async () => {
            const { markedAnswer } = await import("./static/marks.js");
            const spans = { unsupported: [{ start: 1, end: 2 }], focus: [] };
            return markedAnswer("🇵🇪🇯🇵", spans)[0].querySelector("mark").textContent;
        }"""
        assert page.evaluate(halves) == "🇵🇪"


def test_a_structured_answer_shows_its_fields_and_their_rivals(browser, client):
    bill = '{{"city": "Lima", "total": {}}}'.format
    with visiting(browser, client.url) as page:
        said = score(page, [bill(12), bill(12), bill(120)], bill(120), "Read the bill.")
        assert "2 of 3 disagree on /total: 12" in said
        assert texts(page, "tr.doubtful > *")[:3] == ["/total", "120", "12 67%"]
        assert f"/total: {2**53 + 1}" in score(page, [bill(2**53 + 1)] * 2, bill(2**53))


def test_passages_give_each_sentence_its_source_and_blend_its_parts(browser):
    passages = ["Ada Byron built the tower.", "The tower opened in 1932."]
    answer = "Ada Byron built the tower. The tower opened in 1957."
    with serving(semuq.Scorer("blend")) as client, visiting(browser, client.url) as page:
        shows(page, "#passages-hint", "optional")
        put(page, "passages", passages)
        assert score(page, [answer] * 3, answer).startswith("Doubtful")
        findings = ["Supported by passage 1", "Contradicted by passage 2"]
        assert texts(page, "#sources .finding") == findings
        assert texts(page, "#sources blockquote") == passages
        assert texts(page, "#parts li > :first-child") == ["Other answers", "Passages"]


def test_what_the_method_ignores_is_said(browser):
    with serving(semuq.Scorer("seu")) as client, visiting(browser, client.url) as page:
        put(page, "passages", ["It opened in 1932."])
        score(page, ["1932", "1932"], "1957")
        assert "seu ignores the answer" in page.inner_text("#summary")
        assert "does not check the answer against the passages" in page.inner_text("#summary")


def test_with_a_calibration_the_page_says_what_is_needed_used_and_guaranteed(browser):
    made = semuq.calibrate(labelled_rows(100, samples=4), risk=0.3, scorer=match_scorer())
    with serving(semuq.Scorer(calibration=made)) as client, visiting(browser, client.url) as page:
        shows(page, "#promise", "at most 30% of accepted answers are wrong")
        assert score(page, ["Lima"] * 3, "Lima", "Where?").startswith("Too few answers to decide")
        assert "needs 4 other answers, and has 3. Add 1 more" in page.inner_text("#summary")
        assert score(page, ["Lima"] * 6, "Lima", "Where?").startswith("Accepted")
        assert "Only the first 4 of the 6" in page.inner_text("#summary")
        assert "With 95% confidence" in page.inner_text("#guarantee")


def test_asking_with_a_key_and_the_models_text_stays_text(browser):
    def script(request):
        return completion([MARKUP] * request.n)

    with (
        proxying(script, n=3, api_key="sesame") as (client, _),
        visiting(browser, client.url) as page,
    ):
        ask(page)
        page.fill("#key", "wrong")
        assert "This server refused that API key" in send(page)
        page.fill("#key", "sesame")
        page.press("#key", "Tab")
        page.locator("#models option[value=scripted]").wait_for(state="attached")
        send(page)
        assert page.inner_text("#marked").startswith(MARKUP)
        assert page.locator("img, b").count() == 0


def test_while_the_upstream_hangs_time_is_shown_and_one_request_can_be_cancelled(browser):
    with (
        proxying(lambda request: HANG, n=2) as (client, upstream),
        visiting(browser, client.url) as page,
    ):
        ask(page)
        for _ in range(3):
            page.click("#submit", force=True)
        page.locator("#elapsed", has_not_text=re.compile("^0")).wait_for()
        page.keyboard.press("Escape")
        shows(page, "#summary", "Cancelled")
        assert page.locator("#waiting").is_hidden()
    assert sum(not is_sample(request) for request in upstream.requests) == 1


def test_a_providers_failure_keeps_its_cause_and_says_whose_it_is(browser):
    gateway = b"<html><style>h1{}</style><h1>502 Bad Gateway</h1><hr>nginx</html>"
    failures = [
        (error(401, "Key expired"), "401: Key expired", "this server's own key, not yours"),
        (Response({"detail": "Out of credit"}, 402), "Out of credit", "this server's account"),
        (Response([{"error": {"message": "No model"}}], 404), "No model", "the model's name"),
        (Response({"error": "Loading"}, 503), "503: Loading", "The provider failed"),
        (Response({"why": "Odd"}, 500), "Odd", "The provider failed"),
        (Response(gateway, 502, HTML), "502: 502 Bad Gateway nginx", "The provider failed"),
        (DROP, "The connection to the upstream failed", "should check --upstream"),
        (HANG, "did not answer in time", "Whoever runs this server"),
    ]
    settings = {"n": 2, "upstream_key": "operators-key", "upstream_timeout": 1}
    with proxying(**settings) as (client, upstream), visiting(browser, client.url) as page:
        ask(page)
        for reply, cause, whose in failures:
            upstream.script = lambda request, reply=reply: reply
            said = send(page)
            assert cause in said and whose in said
            assert page.locator("#key").is_hidden()
        upstream.script = lambda request: error(400, "n is bad") if is_sample(request) else "Lima"
        assert re.match(r"No score\s+.*n is bad", send(page))
        assert page.inner_text("#marked") == "Lima"


def test_where_the_callers_key_goes_upstream_the_page_asks_for_it(browser):
    def script(request):
        return "Lima" if "mine" in request.headers.get("authorization", "") else error(401)

    with proxying(script, n=2) as (client, _), visiting(browser, client.url) as page:
        ask(page)
        assert "Enter your key for the provider" in send(page)
        page.keyboard.type("mine")
        assert send(page).startswith("Supported")


def test_nothing_overflows_a_phone(browser, client):
    with visiting(browser, client.url, width=320, height=560) as page:
        page.click("#example")
        assert 0 <= page.locator(".verdict").bounding_box()["y"] < 280
        assert page.evaluate(FITS)
        score(page, ["x" * 300, "Lima"], "y" * 300)
        assert page.evaluate(FITS)


def test_the_reference_has_authentication_and_a_curl_line_that_gives_its_sample_reply(browser):
    with serving(api_key="sesame") as client, visiting(browser, client.url, "/docs", 320) as page:
        page.locator("#score").wait_for()
        assert "Authorization: Bearer" in page.inner_text("#authentication")
        assert "Higher is less certain" in page.inner_text("#OutputRow")
        assert page.evaluate(FITS)
        curl, sample = texts(page, "#score pre")
        keyed = os.environ | {"SEMUQ_API_KEY": "sesame", "no_proxy": "127.0.0.1"}
        reply = subprocess.run(curl, shell=True, env=keyed, capture_output=True, check=True).stdout
    assert json.loads(sample).keys() <= json.loads(reply).keys()


def test_a_page_of_another_origin_cannot_reach_the_upstream(browser):
    send = """url => fetch(url, {method: "POST", mode: "no-cors", body: '{"messages": []}'})
        .then(() => true)"""
    with proxying(upstream_key="operators-key") as (client, upstream), browser.new_page() as page:
        page.goto(f"{upstream.url}/models")  # any other origin will do
        assert page.evaluate(send, f"{client.url}/v1/chat/completions")
        refused = 'semuq_request_duration_seconds_count{route="/v1/chat/completions",status="403"}'
        assert client.metric(refused) == 1
    assert upstream.requests == []
