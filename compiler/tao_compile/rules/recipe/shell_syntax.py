"""Syntax errors in an entrypoint. The grammar also rejects some valid Bash, so a plain count must agree with it."""

import re

from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.recipe.entrypoint import script_span

_CLOSERS = {b"if": b"fi", b"do": b"done", b"case": b"esac"}
_TOKENS = rb"""(?msx)
    \\. | (?<![^\s;&|(])\#[^\n]* | \$'(?:\\.|[^'\\])*' | '[^']*'
  | "(?:\\.|\$\([^()]*\)|\$\{[^{}]*\}|[^"\\])*+"
  | (?P<quote>["'])
  | (?<![^\s;&|(){}])(?P<word>if|fi|do|done|case|esac)(?![^\s;&|()<>])
"""
_STARTS_COMMAND = rb"(?:[\n;&|(){}!]|\b(?:then|else|do|fi|done|esac|time|if|elif|while|until))[ \t]*\Z"


def first_unbalanced(source: bytes) -> tuple[str, int, int] | None:
    """What is wrong, and where. None also for a script with syntax that this does not follow."""
    if re.search(rb"(?<!<)<<(?!<)|`", source):
        return None
    opened: list[re.Match[bytes]] = []
    for token in re.finditer(_TOKENS, source):
        if token["quote"]:
            return f"the quote `{token[0].decode()}` is never closed", token.start(), token.end()
        word = token["word"]
        before = (b"\n" + source[: token.start()])[-200:].replace(b"\\\n", b" ") if word else b""
        if not word or not re.search(_STARTS_COMMAND, before):
            continue
        if word in _CLOSERS:
            opened.append(token)
        elif not opened:
            return f"`{word.decode()}` closes nothing", token.start(), token.end()
        elif _CLOSERS[opened[-1][0]] == word:
            opened.pop()
        else:
            break
    if not opened:
        return None
    last = opened[-1]
    return f"`{last[0].decode()}` has no `{_CLOSERS[last[0]].decode()}`", last.start(), last.end()


def shell_syntax(plan: Plan) -> Findings:
    """Bash stops at a quote, `if`, loop or `case` that is never closed, by which time the pods hold their GPUs.

    Other syntax errors, and scripts with a here-document or backticks, are not checked.
    """
    script = plan.entrypoint and plan.entrypoint.script
    if script and script.root.has_error and (found := first_unbalanced(script.text.encode())):
        problem, start, end = found
        fix = "Close it, or remove it. `bash -n` checks a script without running it."
        yield Finding(f"in the entrypoint, {problem}", fix, (script_span(plan, script, start, end),))


RULES = (shell_syntax,)
