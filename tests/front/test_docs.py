import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
LINK = re.compile(r"\]\(([\w./-]*)(?:#([\w-]+))?\)")
RUN = re.compile(r"^eigenlattice (run [^\n]*)\n```\n\n```\n(.*?)^```", re.M | re.S)
"""A command that ends its block, and the block after it, which is what it prints."""
CHECK = re.compile(r"^Check .*", re.M)
"""The one line that depends on the back end."""
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if BLOCK.search(page.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(lines_above + block[1], page, "exec"), names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in LINK.findall(page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("name", ["eigenfilter", "lattice", "learning", "tanh"])
def test_a_cores_first_run_prints_what_its_page_shows(name, cli):
    runpy.run_path(ROOT / "examples/sample_data.py")["write_all"](Path("data"))
    words, shown = RUN.search((ROOT / f"docs/{name}.md").read_text(encoding="utf-8")).groups()
    status, printed = cli(*words.split(), "--on", "model")
    assert status == 0
    assert CHECK.sub("", printed) == CHECK.sub("", shown)
