"""Take the manual's pictures of the two pages. It needs playwright and chromium.

PYTHONPATH=tests python docs/pictures.py
"""

import shutil
import tempfile
from pathlib import Path

from semuq._calibration.certifying import Goal
from semuq._files.columns import Layout
from support.browser import chromium, visiting
from support.reviewing import desk_for, reviewing
from support.serving import serving

DOCS = Path(__file__).parent
SHARP = {"device_scale_factor": 1.5}


def page(browser):
    with serving() as client, visiting(browser, client.url, height=960, **SHARP) as tab:
        tab.click("#example")
        tab.wait_for_selector("#score")
        tab.screenshot(path=DOCS / "img/page.png")


def review(browser, folder):
    """The walk of review.md, at the first wrong answer that has rivals."""
    rows = Path(shutil.copy(DOCS.parent / "examples/labelled.jsonl", folder / "recorded.jsonl"))
    known, desk = desk_for(rows), desk_for(rows, goal=Goal(), layout=Layout({"correct": ""}))
    while True:
        card = desk.state()["card"]
        verdict = known.state()["card"]["opinions"][0]["verdict"]
        if verdict == "wrong" and card["explanation"]["unsupported"]:
            break
        desk.mark(card["key"], verdict, "fair")
    with reviewing(desk) as client, visiting(browser, client.url, "/", 1000, 640, **SHARP) as tab:
        tab.wait_for_selector("#marked")
        tab.screenshot(path=DOCS / "img/review.png")


if __name__ == "__main__":
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        page(browser)
        review(browser, Path(folder))
