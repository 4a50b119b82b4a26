"""The manual is true: its examples run, and its links, flags and generated pages are current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from release.surface import commands

from support.cli import run
from support.endpoint import Endpoint, choice, completion

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
# In these pages, the commands in `sh` blocks run too, from the clone and with no key.
WALKS = ["README.md", "docs/getting-started.md"]


def blocks(page, language):
    found = re.findall(
        rf"(<!-- not run -->\s*)?^```{language}\n(.*?)^```", PAGES[page], re.M | re.S
    )
    return [code for skipped, code in found if not skipped]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "examples").mkdir()
    for example in (ROOT / "examples").iterdir():
        if example.is_file():
            (tmp_path / "examples" / example.name).write_bytes(example.read_bytes())
    monkeypatch.chdir(tmp_path)


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run: python docs/generate.py"


def test_links_lead_somewhere():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
        return {re.sub(r"[^\w\- ]", "", line.lower()).replace(" ", "-") for line in headings}

    broken = []
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page}: {name}#{anchor}")
    assert not broken
    assert not [page for page in PAGES if page != "README.md" and page not in PAGES["README.md"]]


def test_commands_have_the_flags_that_are_shown():
    known, unknown = commands(), []
    for page, text in PAGES.items():
        for command, rest in re.findall(r"\bsemuq ([a-z-]+) ([^`|&\n]*)", text.replace("\\\n", "")):
            flags = set(re.findall(r"(?<= )--?[a-z][a-z-]*", f" {rest}")) - {"--help"}
            if command in known:
                unknown += [(page, command, flag) for flag in flags - known[command].keys()]
    assert not unknown


def test_no_figure_is_left_open():
    assert not [page for page, text in PAGES.items() if re.search(r"\b(TBD|MEASURED)\b", text)]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, clone, monkeypatch):
    def script(request):
        judged = request.body.get("logprobs") and "yes" in str(request.body["messages"]).lower()
        text = "Yes" if judged else "Lima"
        tokens = request.body.get("logprobs") and [(text, -0.1)]
        return completion([choice(text, tokens=tokens)] * request.n)

    with Endpoint(script) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
            monkeypatch.setenv(name, "none")
        names = {"__name__": "__main__"}
        for code in blocks(page, "python"):
            exec(compile(code, page, "exec"), names)


@pytest.mark.slow
@pytest.mark.parametrize("page", WALKS)
def test_commands_run(page, clone):
    lines = re.findall(r"(?:^|&& )semuq (.*)", "".join(blocks(page, "sh")), re.M)
    assert lines
    for line in lines:
        done = run(*shlex.split(line, comments=True))
        assert done.returncode == 0, done.stderr
