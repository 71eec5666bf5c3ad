"""Suggestions for a name that is not known."""

from collections.abc import Iterable

_MOST_LISTED = 16


def nearest(name: object, known: Iterable[object]) -> str | None:
    from difflib import get_close_matches

    by_lower = {str(candidate).lower(): str(candidate) for candidate in sorted(known, key=str)}
    close = get_close_matches(str(name).lower()[:200], by_lower, n=1, cutoff=0.7)
    return by_lower[close[0]] if close else None


def choose(name: object, known: Iterable[object]) -> str:
    """A fix that names the nearest choice, or else lists them."""
    choices = sorted(map(str, known))
    if close := nearest(name, choices):
        return f"Did you mean `{close}`?"
    if not choices:
        return "Remove it."
    return f"Choose one of: {', '.join(choices[:_MOST_LISTED])}{', ...' if len(choices) > _MOST_LISTED else '.'}"


def meant_name(fix: str) -> str | None:
    """The name that a fix suggests in place of a misspelt one."""
    return fix.split("`")[1] if fix.startswith(("Did you mean `", "Rename it to `")) else None


def within_edits(first: str, second: str, edits: int) -> bool:
    """Whether so many insertions, deletions, replacements or swaps of neighbours turn one into the other."""
    if abs(len(first) - len(second)) > edits:
        return False
    pairs = enumerate(zip(first, second, strict=False))
    same = next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))
    first, second = first[same:], second[same:]
    if not first or not second or not edits:
        return max(len(first), len(second)) <= edits
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[1::-1] == second[:2]:
        rests.append((first[2:], second[2:]))
    return any(within_edits(*rest, edits - 1) for rest in rests)


def misspelling_of(name: object, known: Iterable[object]) -> str | None:
    """A known name within two edits, or within one if it is short. `beta1` and `beta2` are both meant."""
    if type(name) is not str or len(name) < 3:
        return None
    stem = name.rstrip("0123456789")
    names = [other for other in known if type(other) is str and other.rstrip("0123456789") != stem]
    close = (
        other for edits in (1, 2) for other in names if len(name) > 3 * edits - 1 and within_edits(name, other, edits)
    )
    return next(close, None)
