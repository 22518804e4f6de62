"""Read folders of format 1, which knew no processor, and left out settings whose defaults have since changed."""

from typing import Any

UNKNOWN_PROCESSOR = "unknown"
FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "GymnasiumEnvironment": {"max_states": 0},
}


def upgraded(description: dict[str, Any]) -> dict[str, Any]:
    """A stored description with every key of today's."""
    return {"sources": {}, "undescribed": []} | description


def with_old_defaults(description: dict[str, Any]) -> dict[str, Any]:
    """The description with the defaults of that time spelled out, so that today's classes do as they did."""
    completed = dict(description)
    for role in ("environment", "agent"):
        side = description.get(role)
        if side and side["module"].startswith(f"{role}s."):
            completed[role] = side | {"settings": FORMAT_1_DEFAULTS.get(side["class"], {}) | side["settings"]}
    return completed
