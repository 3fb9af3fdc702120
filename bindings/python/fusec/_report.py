"""The command's report, as an object that prints as a table and displays as a page."""

import html
import json
from dataclasses import dataclass
from typing import Any, Self

from . import _native

TABLE, JSON, HTML, EXPLANATION = range(4)


@dataclass(frozen=True, repr=False)
class Report:
    """Kernels, bytes and predicted time, before and after fusion."""

    table: str
    data: dict[str, Any]
    """What `--json` prints."""
    html: str
    explanation: str

    @classmethod
    def _of(cls, context: "_native.Context") -> Self:
        return cls(
            table=_native.report(context, TABLE),
            data=json.loads(_native.report(context, JSON)),
            html=_native.report(context, HTML),
            explanation=_native.report(context, EXPLANATION),
        )

    def __repr__(self) -> str:
        return self.table.rstrip()

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 48em; border: 0"
        return f'<iframe srcdoc="{html.escape(self.html)}" style="{style}"></iframe>'
