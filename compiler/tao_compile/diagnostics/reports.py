"""Diagnostics for programs."""

import json
from collections.abc import Callable, Sequence

from tao_compile.diagnostics import Diagnostic


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    return json.dumps(
        [
            {
                "rule": found.rule,
                "severity": found.severity,
                "message": found.message,
                "fix": found.fix,
                "file": found.at.file,
                "line": found.at.line,
                "column": found.at.column,
                "run": found.runs[0] if found.runs else None,
                "runs": found.runs,
                "related": [
                    {"file": span.file, "line": span.line, "column": span.column, "label": span.label}
                    for span in found.related
                ],
            }
            for found in diagnostics
        ],
        indent=2,
    )


REPORTS: dict[str, Callable[[Sequence[Diagnostic]], str]] = {"json": as_json}
