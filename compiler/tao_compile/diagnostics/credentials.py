"""Hides credentials in what is about to be shown. A fault may be anywhere on a line that also holds one."""

import re
from collections.abc import Iterator

from tao_compile.diagnostics import Diagnostic, Span

# What `inline-credential` refuses under one of these names must be hidden too.
SERVICES = "hf huggingface hub wandb ngc nvidia openai anthropic github gh gitlab slack mlflow comet clearml aws s3"
_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|(?-i:[A-Z0-9]_(?:KEY|PASS|PWD|PAT|AUTH))"
    rf"|(?:api|access|secret|private|encryption|license|account|signing|auth|{SERVICES.replace(' ', '|')})"
    r"[-_]?key(?:[-_]?id)?|[-_](?:pass|pwd))"
)
_VALUE = r"""(?:"(?P<double>(?:\\.|[^"\\])*+)|'(?P<single>(?:''|[^'])*+)|(?P<plain>%s))"""
_WORD = _VALUE % r"[^\s\"';&|]+"
_SCALAR = _VALUE % r"[^\s\"'{\[|>](?:(?! #|, |\}(?:$|[,\s}\]])).)*+"
_NAMED = (
    rf"""{_NAME}["']?:[ \t]*+(?:[&!]\S*+ )?{_SCALAR}""",
    rf"{_NAME}[ \t]?=[ \t]?\\?{_WORD}",
    rf"(?<![\w-])--[\w-]{{0,40}}?{_NAME}[ \t]+{_WORD}",
    rf"""{_NAME}["']?,[ \t]*+["']?value["']?:[ \t]*+{_SCALAR}""",
    rf"""value["']?:[ \t]*+{_SCALAR}["']?,[ \t]*+["']?name["']?:[ \t]*+["']?\w{{0,60}}?{_NAME}\b""",
    rf"""{_NAME}["']?:[ \t]*+\{{[^{{}}]{{0,200}}?\bvalue["']?:[ \t]*+{_SCALAR}""",
    r"\bwandb login[ \t]+(?P<plain>[^\s-]\S*)",
)
# The variable's name is on another line, so any value that could be a credential is hidden.
_BARE_VALUE = rf"""^[ \t-]*+["']?value["']?:[ \t]*+{_SCALAR}"""
_LABEL = rf"{_NAME} is (?P<plain>.+)"  # as `Config.places` writes it
_SHAPED = (
    r"\b(?:hf_|nvapi-|gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-|wandb_v1_)(?P<plain>(?-i:(?=[a-z_-]{0,40}[A-Z0-9]))[\w-]{16,})",
    r"\b(?-i:A[KS]IA(?P<plain>[A-Z0-9]{16})\b)",
    r"\b(?-i:eyJ)(?P<plain>[\w-]{8,}+\.[\w.-]{8,})",
    r"\bBearer (?P<plain>[\w.~+/=-]{12,})",
    r"://[^\s/:@]*+:(?P<plain>[^\s/@]++)@",
    r"://(?P<plain>[\w-]{20,}+)@",
)
_HARMLESS = r"\\?\$[{(]?[\w.:]+[})]?|\?\?\?|null|true|false|"
_ORDINARY = r"[-+]?[\d.]{1,5}[a-z]{0,2}|/[\w./-]*|\w{1,5}"
_LONGEST_LINE = 10_000  # a longer one is not searched, and so not shown
_REPEATED_FROM = 6  # characters; a shorter value would match ordinary words of a message


def _ranges(text: str, *patterns: str) -> Iterator[tuple[int, int]]:
    for pattern in (*patterns, *_SHAPED):
        for match in re.finditer(pattern, text, re.IGNORECASE):
            group = match.lastgroup or 0
            harmless = f"{_HARMLESS}|{_ORDINARY}" if pattern is _BARE_VALUE else _HARMLESS
            if not re.fullmatch(harmless, match[group], re.IGNORECASE):
                yield match.span(group)


def _hidden(text: str, found: set[str], *patterns: str) -> str:
    """Stars take the place of each character, so that columns hold. Adds what it hid to `found`."""
    if len(text) > _LONGEST_LINE:
        return "" if patterns else f"{_hidden(text[: _LONGEST_LINE - 3], found)}..."
    letters = list(text)
    for start, end in _ranges(text, *patterns):
        found.add(text[start:end])
        letters[start:end] = "*" * (end - start)
    return "".join(letters)


def masked_line(text: str) -> str:
    """One line of YAML, JSON or shell."""
    return _hidden(text, set(), *_NAMED, _BARE_VALUE)


def masked(diagnostic: Diagnostic) -> Diagnostic:
    """Whatever is hidden in a source line is hidden in the labels, the message and the fix too."""
    found: set[str] = set()
    spans = [
        span._replace(text=_hidden(span.text, found, *_NAMED, _BARE_VALUE), label=_hidden(span.label, found, _LABEL))
        for span in (diagnostic.at, *diagnostic.related)
    ]

    def prose(text: str) -> str:
        for value in sorted(found, key=len, reverse=True):
            text = text.replace(value, "*" * len(value)) if len(value) >= _REPEATED_FROM else text
        return _hidden(text, set())

    def labelled(span: Span) -> Span:
        return span.saying(prose(span.label))

    at, *related = map(labelled, spans)
    return diagnostic._replace(
        message=prose(diagnostic.message), fix=prose(diagnostic.fix), at=at, related=tuple(related)
    )
