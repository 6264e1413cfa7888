"""The local time zone, by a name that DuckDB and polars both know."""

import os
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones


def stand_in() -> str | None:
    """None unless TZ is a rule, such as GMT+08:00, and no zone's name."""
    given = os.environ.get("TZ")
    return _alike(given) if given else None


@cache
def _alike(given: str) -> str | None:
    try:
        ZoneInfo(given)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        seasons = [datetime.now(UTC) + timedelta(days=days) for days in (0, 91, 182, 273)]
        offsets = [moment.astimezone().utcoffset() for moment in seasons]
        for name in sorted(available_timezones(), key=lambda name: ("Etc/GMT" not in name, name)):
            if [moment.astimezone(ZoneInfo(name)).utcoffset() for moment in seasons] == offsets:
                return name
        return "UTC"
    return None
