"""Lays out a report as text or HTML. Every string in a view is taken as plain text."""

import html
import textwrap
from dataclasses import dataclass, field
from unicodedata import category, east_asian_width

import pandas as pd

WIDTH = 80
LABEL_WIDTH = 22
TEXT_ROWS = 30
HTML_ROWS = 120

# Distinct to colour-blind readers, and visible on white and on black.
COLOURS = {
    "method": "#2f8fd8",
    "filled": "#2f8fd8",
    "prefill": "#009e73",
    "rule": "#cc79a7",
    "fallback": "#e69f00",
    "left": "#8c8c8c",
    "missing": "#d55e00",
}
NO_MATH = "tex2jax_ignore mathjax_ignore"  # the classes that MathJax 2 and 3 pass over

_STYLE = """<style>
div.pdfill {font-size: 13px; line-height: 1.4; overflow-x: auto}
div.pdfill p {margin: 4px 0; max-width: 70em}
div.pdfill table {border-collapse: collapse; margin: 6px 0; font-size: inherit; color: inherit;
  table-layout: auto}
div.pdfill table tr th, div.pdfill table tr td {padding: 2px 8px; text-align: left;
  vertical-align: baseline; white-space: nowrap; max-width: none; border-bottom: 1px solid #8884}
div.pdfill table tr .count {text-align: right; font-variant-numeric: tabular-nums}
div.pdfill table tr td.note {white-space: normal; min-width: 14em; max-width: 40em}
div.pdfill .quiet {opacity: 0.7}
div.pdfill .bar {display: inline-flex; width: 110px; height: 10px; background: #8882}
div.pdfill .bar span {min-width: 2px}
</style>"""


@dataclass
class Row:
    label: str
    kind: str
    figures: list[str]
    bar: dict[str, float]  # the share of the bar's length that each colour takes
    note: str
    aside: str = ""  # for HTML only


@dataclass
class View:
    title: str
    lead: list[str]
    headings: list[str]  # of the figures
    rows: list[Row]
    facts: dict[str, str] = field(default_factory=dict)


def harmless(value: object, most: int | None = None) -> str:
    """`value` on one line, with control characters spelt out, in at most `most` cells."""
    text = "".join(ascii(c)[1:-1] if _is_control(c) else c for c in str(value))
    if most is None or _width(text) <= most:
        return text
    # Long labels often differ only at the end, so the middle goes.
    head, tail = text[:most], text[-(most // 4) :]
    while _width(f"{head}...{tail}") > most:
        head = head[:-1]
    return f"{head}...{tail}"


def escaped(value: object, most: int | None = None) -> str:
    return html.escape(harmless(value, most))


def swatch(name: str) -> str:
    return f'<span style="color: {COLOURS[name]}">&#9632;</span>&nbsp;{name}'


def _is_control(character: str) -> bool:
    joins_letters = character in "\u200c\u200d"
    return category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") and not joins_letters


def _width(text: str) -> int:
    """The cells that text takes in a terminal, as pandas counts them."""
    return sum(2 if east_asian_width(c) in "WF" else 1 for c in text)


def _wrapped(text: str, first: str = "", rest: str = "  ") -> list[str]:
    return textwrap.wrap(
        harmless(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def _more(view: View, shown: int) -> list[str]:
    hidden = len(view.rows) - shown
    return [f"... and {hidden:,} more; see .summary"] if hidden > 0 else []


def _grid(rows: list[Row]) -> list[str]:
    """A line per row. pandas aligns an index to the left, and the figures to the right."""
    labels = [f"{harmless(row.label, LABEL_WIDTH)} " for row in rows]
    index = pd.MultiIndex.from_arrays([labels, [row.kind for row in rows]])
    table = pd.DataFrame([row.figures for row in rows], index, dtype=object)
    with pd.option_context("display.unicode.east_asian_width", True):
        return list(table.to_string(header=False, sparsify=False, index_names=False).split("\n"))


def _with_notes(rows: list[Row]) -> list[str]:
    """The grid, with each row's note beside it if it fits, and else below it."""
    lines, note_above = [], ""
    for row, line in zip(rows, _grid(rows), strict=True):
        note, room = harmless(row.note), WIDTH - _width(line) - 2
        if note and _width(note) > room and row.note == note_above:
            note = "as above"
        if _width(note) <= room:
            lines.append(f"{line}  {note}".rstrip())
        else:
            lines += [line.rstrip(), *_wrapped(row.note, "    ", "    ")]
        note_above = row.note
    return lines


def as_text(view: View) -> str:
    lines = [line for text in (view.title, *view.lead) for line in _wrapped(text)]
    if view.rows:
        heading = Row("column", "kind", view.headings, {}, "")
        lines += _with_notes([heading, *view.rows[:TEXT_ROWS]])
    lines += _more(view, TEXT_ROWS)
    lines += [line for name, fact in view.facts.items() for line in _wrapped(f"{name}: {fact}")]
    return "\n".join(lines)


def _html_row(row: Row) -> str:
    bar = "".join(
        f'<span title="{name}" style="width: {share:.1%}; background: {COLOURS[name]}"></span>'
        for name, share in row.bar.items()
        if share
    )
    figures = "".join(
        f'<td class="{"count quiet" if figure == "0" else "count"}">{figure}</td>'
        for figure in row.figures
    )
    aside = f'<div class="quiet">{escaped(row.aside)}</div>' if row.aside else ""
    return (
        f'<tr><th scope="row" title="{escaped(row.label)}">{escaped(row.label, 40)}</th>'
        f'<td class="quiet">{escaped(row.kind)}</td><td><span class="bar">{bar}</span></td>'
        f'{figures}<td class="note">{escaped(row.note)}{aside}</td></tr>'
    )


def as_html(view: View) -> str:
    parts = [f'<div class="pdfill {NO_MATH}">{_STYLE}<p><b>{escaped(view.title)}</b></p>']
    parts += [f"<p>{escaped(line)}</p>" for line in view.lead]
    if view.rows:
        headings = "".join(
            f'<th class="count">{swatch(name) if name in view.rows[0].bar else name}</th>'
            for name in view.headings
        )
        parts += [
            f"<table><thead><tr><th>column</th><th>kind</th><th></th>{headings}<th></th></tr>",
            "</thead><tbody>",
            *map(_html_row, view.rows[:HTML_ROWS]),
            "</tbody></table>",
        ]
    parts += [f"<p>{line}</p>" for line in _more(view, HTML_ROWS)]
    parts += [f"<p><b>{escaped(name)}:</b> {escaped(f)}</p>" for name, f in view.facts.items()]
    return "\n".join([*parts, "</div>"])
