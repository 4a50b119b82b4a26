"""The report as one HTML file that loads nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from string import Template

from semuq._report.figures import Drawn
from semuq._report.table import DIFFERENCES, NAME_COLUMNS, Table

_PAGE = Template("""\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>semuq report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.1rem; margin: 2.2rem 0 .2rem; }
p, li { color: #4a4a4a; margin: .2rem 0; overflow-wrap: anywhere; }
section { overflow-x: auto; }
table { border-collapse: collapse; margin-top: .6rem; font-variant-numeric: tabular-nums;
        font-size: 12px; border-top: 2px solid; border-bottom: 2px solid; }
th { border-bottom: 1px solid; }
th, td { padding: .3rem .45rem; text-align: right; white-space: nowrap; }
tr > :nth-child(-n+$names) { text-align: left; }
tbody tr:nth-child(even) { background: #f5f5f5; }
img { max-width: 100%; }
/* On a phone each row becomes a block, with the column's name before each value. */
@media (max-width: 44rem) {
  h1 { font-size: 1.4rem; }
  table, tbody, tr { display: block; font-size: 14px; }
  thead { display: none; }
  tr { padding: .4rem 0; }
  td { display: flex; justify-content: space-between; gap: 1rem; padding: .1rem .45rem;
       white-space: normal; overflow-wrap: anywhere; }
  td::before { content: attr(data-name); color: #4a4a4a; flex: none; }
  td:empty { display: none; }
}
</style>
<h1>How well does uncertainty find wrong answers?</h1>
<p>AUROC is the chance that a wrong answer gets a higher uncertainty than a right one: 0.5 is
chance and 1 is perfect. Methods are compared on the same questions. Times leave out generation
and the loading of models.</p>
<h2>Table 1. AUROC by data set, LLM and method</h2>
<p>$caption</p>
$table
$differences
$figures
$notes
</html>
""")
_DIFFERENCES = """\
<h2>Table 2. Is one method better than another?</h2>
<p>The difference in AUROC on the same questions, with its paired bootstrap interval. With several
seeds both are means. An interval that holds 0 shows no difference.</p>
"""


def page(table: Table, figures: Sequence[Drawn]) -> str:
    header, *body = table.rendered(escape, "<b>{}</b>")
    pairs = [list(map(escape, cells)) for cells in table.differences()]
    notes = "".join(f"<li>{escape(note)}</li>\n" for note in table.notes())
    return _PAGE.substitute(
        names=NAME_COLUMNS,
        caption=escape(table.caption),
        table=_table(header, body),
        differences=_DIFFERENCES + _table(DIFFERENCES, pairs) if pairs else "",
        figures="\n".join(map(_figure, figures)),
        notes=notes and f"<h2>Notes</h2>\n<ul>\n{notes}</ul>",
    )


def _table(header: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    """The texts are escaped already."""
    head = "".join(f"<th>{name}</th>" for name in header)
    rows = (
        "".join(f'<td data-name="{n}">{cell}</td>' for n, cell in zip(header, cells, strict=True))
        for cells in body
    )
    lines = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return (
        f'<section tabindex="0"><table>\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{lines}</tbody>\n</table></section>"
    )


def _figure(drawn: Drawn) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(drawn.svg).decode()}"
    return (
        f'<h2>{drawn.title}</h2>\n<p>{drawn.caption}</p>\n<img alt="{drawn.title}" src="{source}">'
    )
