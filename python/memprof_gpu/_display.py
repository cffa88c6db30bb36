"""Answers for a terminal and for a notebook. Text from traces stays text in both."""

from collections.abc import Sequence
from html import escape

from . import _native

Cell = int | float | str | None

_WIDEST_CELL = 48


def printable(text: str) -> str:
    return _native.printable(text.encode(errors="surrogateescape"))


def preformatted(text: str) -> str:
    # The classes keep MathJax away from a `$` in a name.
    return f'<pre class="tex2jax_ignore mathjax_ignore" style="line-height:1.15">{escape(text)}</pre>'


def _spelled(name: str, cell: Cell) -> str:
    if cell is None:
        return ""
    return hex(cell) if name in ("address", "stream") and isinstance(cell, int) else printable(str(cell))


def text_grid(names: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    def shortened(text: str) -> str:
        return text if len(text) <= _WIDEST_CELL else "..." + text[3 - _WIDEST_CELL :]

    lines = [list(names), *([shortened(text) for text in map(_spelled, names, row)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    is_text = [any(isinstance(row[i], str) for row in rows) for i in range(len(names))]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if left else cell.rjust(width)
            for cell, width, left in zip(line, widths, is_text, strict=True)
        ).rstrip()
        for line in lines
    )


def html_grid(names: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    def cell(name: str, value: Cell) -> str:
        side = "left" if isinstance(value, str) else "right"
        return f'<td style="text-align:{side}">{escape(_spelled(name, value))}</td>'

    head = "".join(f"<th>{name}</th>" for name in names)
    body = "".join(f"<tr>{''.join(map(cell, names, row))}</tr>" for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
