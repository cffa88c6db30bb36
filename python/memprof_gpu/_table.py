"""Rows and columns, for any library that reads Arrow."""

from collections.abc import Iterator

from . import _display, _native
from ._call import inputs_of
from ._display import Cell
from .records import Input

_ROWS_SHOWN = 10


class Table:
    """An answer with a row for each event, block, sample, site or pool.

    pandas, Polars, DuckDB and PyArrow read it through the Arrow C stream interface, any number of times.
    Without those, it is a sequence of dicts.
    """

    def __init__(self, answer: _native.Answer, notes: list[str]) -> None:
        self._columns = answer.columns()
        self.columns: list[str] = self._columns.names()
        self.input: Input = inputs_of(answer)[0]
        """The traces that it is from, with their problems."""
        self.notes: list[str] = notes

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        """A new stream over the same memory. As the interface allows, a requested schema is ignored."""
        return self._columns.stream()

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, row: int) -> dict[str, Cell]:
        if not -len(self) <= row < len(self):
            raise IndexError(f"there is no row {row} among {len(self)}")
        return dict(zip(self.columns, self._columns.row(row % len(self)), strict=True))

    def __iter__(self) -> Iterator[dict[str, Cell]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"{_display.text_grid(self.columns, self._head())}\n{self._footer()}"

    def _repr_html_(self) -> str:
        return _display.html_grid(self.columns, self._head()) + _display.preformatted(self._footer())

    def _head(self) -> list[list[Cell]]:
        return [self._columns.row(row) for row in range(min(len(self), _ROWS_SHOWN))]

    def _footer(self) -> str:
        count = f"{len(self):,} row{'' if len(self) == 1 else 's'}"
        remarks = [f"{trace.path}: {trace.remark}" for trace in self.input.traces if trace.remark]
        lines = [f"The first {_ROWS_SHOWN} of {count}" if len(self) > _ROWS_SHOWN else count, *remarks[:_ROWS_SHOWN]]
        return "\n".join(map(_display.printable, lines))
