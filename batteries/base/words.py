"""Figures as they are written, the same on the command line and in the app."""

from collections.abc import Sequence


def percent(rate: float | None) -> str:
    """Write a rate as a percentage, never rounded to a false 0% or 100%."""
    if rate is None:
        return "–"
    return "<0.1%" if 0 < rate < 0.0005 else ">99.9%" if 0.9995 <= rate < 1 else f"{rate:.1%}"


def span(interval: tuple[float, float] | None) -> str:
    return " to ".join(map(percent, interval)) if interval else "–"


def out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({percent(part / whole)})" if whole else "–"


def p_value(value: float | None) -> str:
    return "–" if value is None else "< 0.001" if value < 0.001 else f"= {value:.3f}"


def listed(ids: Sequence[str], limit: int = 5) -> str:
    """List the first few ids in brackets, after a space."""
    shown = [*ids[:limit], "…"] if len(ids) > limit else ids
    return f" ({', '.join(shown)})" if ids else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    """Write an amount of money, in parts of a cent where it is that small."""
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${max(amount, 0.0001):.4f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
