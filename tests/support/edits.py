"""Rule cases that are one edit of a valid file, which the fix takes back."""

from support.case import MARK, Case
from support.inline import INLINE
from support.project import INFRA

ON_SITE = ("--infra", "infra.yaml", "--profile", "site")


def edited(rule, old, new, text=INLINE, file="infra.yaml", also=None, **case):
    """`old` becomes `new`, whose line is the one at fault unless another is marked."""
    assert text.count(old) == 1, old
    start, end = text.index(old), text.index("\n", text.index(old) + len(old))
    broken = text[:start] + new + text[start + len(old) : end]
    if MARK not in broken and "at" not in case:
        broken += f"  {MARK}"
    return Case(rule, {file: broken + text[end:], **(also or {})}, lambda project: project.write(file, text), **case)


def added(rule, line, text=INFRA, **case):
    """A line at the end of the infra file."""
    return edited(rule, "\n#", f"\n{line}", text + "#\n", **case)


def beside(rule, line, new, text=INLINE, **case):
    """A line after the one that ends in `line`, and indented like it."""
    start = text.rfind("\n", 0, text.index(line)) + 1
    indent = " " * (len(text[start:]) - len(text[start:].lstrip(" -")))
    return edited(rule, line, f"{line}\n{indent}{new}", text, **case)


def site(text, parent="gb300"):
    """The files of a profile called `site`."""
    return {"profiles/site.yaml": f"defaults: {parent}\n{text}\n"}
