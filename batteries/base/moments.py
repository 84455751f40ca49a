"""Timestamps as programs write them."""

from datetime import UTC, datetime


def moment_of(stamp: object) -> datetime | None:
    """Read ISO 8601, or seconds to nanoseconds since 1970, as a time in UTC. One without an offset is taken as UTC."""
    if isinstance(stamp, bool) or not isinstance(stamp, str | int | float):
        return None
    try:
        if isinstance(stamp, str) and not stamp.replace(".", "", 1).isdigit():
            moment = datetime.fromisoformat(stamp)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        # Only one unit puts a number between 2001 and 2286. A duration, such as a `time` of 0.3, has none.
        seconds = (float(stamp) / unit for unit in (1, 1e3, 1e6, 1e9))
        return next((datetime.fromtimestamp(each, UTC) for each in seconds if 1e9 <= each < 1e10), None)
    except (ValueError, OverflowError):
        return None
