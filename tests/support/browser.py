"""A real Chromium, for the tests of the pages."""

import shutil
from contextlib import contextmanager

from support.needs import absent, need

MARKUP = '<img src="x" onerror="document.title=1"><b>Lima</b>'
FITS = "document.documentElement.scrollWidth <= innerWidth"
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_FLAGS += ["--disable-gpu", "--disable-quic", "--no-first-run"]


@contextmanager
def chromium():
    need("playwright")
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or absent("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)


@contextmanager
def visiting(browser, url, path="/", width=1200, height=800, **options):
    """A page that must raise no error and load nothing from elsewhere."""
    errors, addresses = [], []
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(url + path)
        yield page
    assert errors == []
    assert all(address.startswith(f"{url}/") for address in addresses)


def shows(page, selector, text):
    """Wait until a visible element holds the text."""
    page.locator(selector, has_text=text).first.wait_for()
