"""Finds a spec key's flag among the words of an action in args mode."""

from collections.abc import Sequence


def flag_values(args: Sequence[str], key: str) -> list[tuple[int, str]]:
    """Each word that holds the value of the flag that is named after `key`, with what comes before the value."""
    flags = (f"--{key}", f"--{key.replace('_', '-')}")
    return [
        (index, "" if before in flags else f"{word.partition('=')[0]}=")
        for index, (before, word) in enumerate(zip(["", *args], args, strict=False))
        if (before in flags and not word.startswith("--")) or ("=" in word and word.partition("=")[0] in flags)
    ]
