"""Counts and lists as they are written in messages and captions."""

from collections.abc import Container, Sequence


def counted(number: int, noun: str) -> str:
    """Return "1 picture" or "2 pictures"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """Return "a", "a and b" or "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def first_few(items: Sequence[str], most: int = 6) -> str:
    """Join the first items with commas, and mark that there are more."""
    shown = ", ".join(items[:most])
    return f"{shown}, …" if len(items) > most else shown


def size_text(size: Sequence[int]) -> str:
    """Return "640 × 480" for a width and a height."""
    return f"{size[0]} × {size[1]}"


def unique(name: str, taken: Container[str]) -> str:
    """Add primes to a name until it differs from all that are taken."""
    while name in taken:
        name += "′"
    return name


def abbreviated(number: float) -> str:
    """Return "940", "12.3 k", "4.56 M" or "789 G"."""
    number = float(f"{number:.3g}")
    for factor, letter in ((10**12, "T"), (10**9, "G"), (10**6, "M"), (10**3, "k")):
        if number >= factor:
            return f"{number / factor:.3g} {letter}"
    return f"{number:g}"
