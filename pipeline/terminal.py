"""Keeps users' text from steering a terminal."""

import re

_BEYOND_JSON = "\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_CONTROL = re.compile(f"[\x00-\x08\x0b-\x1f{_BEYOND_JSON}\ud800-\udfff]")


def inert(text: str) -> str:
    """Spell out each control character, but for the tab and the line feed."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def inert_json(text: str) -> str:
    """The same value, with the control characters that JSON allows escaped too."""
    return re.sub(f"[{_BEYOND_JSON}]", lambda match: f"\\u{ord(match[0]):04x}", text)
