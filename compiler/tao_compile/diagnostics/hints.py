"""Suggestions for a name that is not known."""

from collections.abc import Iterable


def nearest(name: object, known: Iterable[object]) -> str | None:
    from difflib import get_close_matches

    by_lower = {str(candidate).lower(): str(candidate) for candidate in sorted(known, key=str)}
    close = get_close_matches(str(name).lower()[:200], by_lower, n=1, cutoff=0.7)
    return by_lower[close[0]] if close else None


def choose(name: object, known: Iterable[object], shown: int = 16) -> str:
    """A fix that names the nearest choice, or else lists them."""
    choices = sorted(map(str, known))
    if close := nearest(name, choices):
        return f"Did you mean `{close}`?"
    if not choices:
        return "Remove it."
    return f"Choose one of: {', '.join(choices[:shown])}{', ...' if len(choices) > shown else '.'}"
