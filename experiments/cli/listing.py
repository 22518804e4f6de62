"""`rlglue list`."""

from typing import Any

lazy from experiments.harness.analysis.tables import value_text
lazy from experiments.harness.catalogue import studies
lazy from experiments.harness.classes import built_ins
lazy from rlglue import SettingsError
lazy from rlglue.errors import suggestion
lazy from rlglue.settings import SUPPLIED


def list_(name: str | None = None, /) -> None:
    """Show the agents, environments and studies, with each one's settings.

    Args:
        name: Show only this class, or only `agents`, `environments` or `studies`.
    """
    sections = {
        "Agents": {key: _entry(cls) for key, cls in built_ins("agent").items()},
        "Environments": {key: _entry(cls) for key, cls in built_ins("environment").items()},
        "Studies": {key: [entry.about] for key, entry in studies().items()},
    }
    blocks = []
    shown: dict[tuple[str, ...], str] = {}
    for heading, entries in sections.items():
        lines = []
        for key, (about, *settings) in entries.items():
            if name is None or name.lower() in (key.lower(), heading.lower()):
                first = shown.setdefault(tuple(settings), key)
                lines += [
                    f"  {key}: {about}",
                    *([f"      settings as for {first}"] if settings and first != key else settings),
                ]
        if lines:
            blocks.append("\n".join([heading, *lines]))
    if not blocks:
        known = [key for entries in sections.values() for key in entries]
        raise SettingsError(f"Nothing is called {name!r}.{suggestion(str(name), known)}")
    print(*blocks, sep="\n\n")


def _entry(cls: Any) -> list[str]:
    """A class's first line of documentation, then a line for each setting."""
    fields = {key: field for key, field in cls.Settings.model_fields.items() if key not in SUPPLIED}
    defaults = {
        key: f"{key}={value_text(field.get_default(call_default_factory=True))}" for key, field in fields.items()
    }
    lines = [f"      {defaults[key]:<28} {field.description or ''}" for key, field in fields.items()]
    return [cls.__doc__.strip().splitlines()[0], *lines]
