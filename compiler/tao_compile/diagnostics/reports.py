"""Diagnostics for programs: JSON, GitHub's workflow commands and SARIF."""

from collections.abc import Callable, Sequence

from tao_compile import __version__
from tao_compile.diagnostics import Diagnostic, Span, runs_named

Report = Callable[[Sequence[Diagnostic]], str]
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def _masked(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    if not diagnostics:
        return []
    from tao_compile.diagnostics.credentials import masked

    return list(map(masked, diagnostics))


def _dumped(document: object) -> str:
    import json

    return json.dumps(document, indent=2)


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    return _dumped(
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
            for found in _masked(diagnostics)
        ]
    )


def _is_file(span: Span) -> bool:
    """Not an argument, nor a file that the compiler ships."""
    return not span.file.startswith("<")


def _prose(found: Diagnostic, spans: Sequence[Span]) -> str:
    places = (f"{span.place}: {span.label or span.text.strip()}".removesuffix(": ") for span in spans)
    runs = [f"Runs: {runs_named(found.runs)}"] if found.runs else []
    return "\n".join([found.message, *places, *runs, f"Fix: {found.fix}"])


def _annotation(found: Diagnostic) -> str:
    spans = (found.at, *found.related)
    # GitHub can only pin an annotation to a file of the repository.
    at = next(filter(_is_file, spans), None)
    where = {"file": at.file, "line": at.line, "col": at.column, "endColumn": at.column + at.length - 1} if at else {}
    properties = (
        f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in {**where, "title": found.rule}.items()
    )
    message = _prose(found, [span for span in spans if span is not at])
    return f"::{found.severity} {','.join(properties)}::{message.translate(_MESSAGE_ESCAPES)}"


def as_github(diagnostics: Sequence[Diagnostic]) -> str:
    return "\n".join(map(_annotation, _masked(diagnostics)))


def _sarif_message(text: str) -> dict[str, str]:
    """In SARIF, brackets make links."""
    return {"text": text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")}


def _location(span: Span) -> dict[str, object]:
    path = span.file.encode(errors="replace")
    quoted = "".join(chr(byte) if bytes([byte]).isalnum() or byte in b"/._-~" else f"%{byte:02X}" for byte in path)
    uri = f"file://{quoted}" if quoted.startswith("/") else quoted
    region = {"startLine": span.line, "startColumn": span.column, "endColumn": span.column + span.length}
    label = {"message": _sarif_message(span.label)} if span.label else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}, **label}


def _result(found: Diagnostic, rules: list[str]) -> dict[str, object]:
    spans = (found.at, *found.related)
    files = [_location(span) for span in spans if _is_file(span)]
    return {
        "ruleId": found.rule,
        "ruleIndex": rules.index(found.rule),
        "level": found.severity,
        "message": _sarif_message(_prose(found, [span for span in spans if not _is_file(span)])),
        "locations": files[:1],
        "relatedLocations": [{"id": number, **location} for number, location in enumerate(files[1:], 1)],
        "properties": {"runs": found.runs},
    }


def as_sarif(diagnostics: Sequence[Diagnostic]) -> str:
    rules = sorted({found.rule for found in diagnostics})
    described = [{"id": rule, "help": {"text": f"Run `tao-compile explain {rule}`."}} for rule in rules]
    run = {
        "tool": {"driver": {"name": "tao-compile", "version": __version__, "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(found, rules) for found in _masked(diagnostics)],
    }
    return _dumped({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


REPORTS: dict[str, Report] = {"json": as_json, "github": as_github, "sarif": as_sarif}
