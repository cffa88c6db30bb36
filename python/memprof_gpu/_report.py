"""The HTML page of a trace, a job or a change."""

from html import escape

from . import _native
from ._call import inputs_of
from ._options import Path
from ._saving import Origin
from .records import Input


class Report:
    """One page that opens offline."""

    def __init__(self, page: _native.Answer, notes: list[str], origin: Origin) -> None:
        self.html: str = page.text().decode()
        self.inputs: list[Input] = inputs_of(page)
        """What was read: the baseline, if there is one, and then the sources."""
        self.notes: list[str] = notes
        self._origin = origin
        origin.limits.update(page.limits())

    def save(self, path: Path) -> None:
        self._origin.save(path, self.html, "html")

    def __repr__(self) -> str:
        traces = sum(len(each.traces) for each in self.inputs)
        return f"<Report of {traces} trace{'' if traces == 1 else 's'}; save(path) writes the page>"

    def _repr_html_(self) -> str:
        # The sandbox keeps the page's script and styles apart from the notebook's.
        frame = 'sandbox="allow-scripts" style="width:100%;height:48em;border:0;resize:vertical"'
        # Without a base of its own, the page's `#` links would lead to the notebook's address.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe title="memprof-gpu report" {frame} srcdoc="{escape(page)}"></iframe>'
