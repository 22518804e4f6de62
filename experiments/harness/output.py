"""Print anything to any stream. A pipe or file on Windows has cp1252, which lacks even the minus sign."""

import codecs
import io
import sys
import unicodedata

_HANDLER = "rlglue-spell-out"
_SPELLINGS = {
    "−": "-",
    "±": "+/-",
    "×": "x",
    "·": "*",
    "←": "<-",
    "→": "->",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "≈": "~",
    "√": "sqrt",
    "∇": "grad ",
    "‖": "||",
    "Σ": "sum ",
    "′": "'",
    "“": '"',
    "”": '"',
    "…": "...",
    "²": "^2",
    "³": "^3",
    "λ": "lambda",  # Unicode calls it lamda
}


def spell_out_missing_characters() -> None:
    """Let the standard streams write "+/-" or "alpha" for a character that their encoding lacks."""
    codecs.register_error(_HANDLER, _spelling)
    for stream in (sys.stdout, sys.stderr):
        # These three are Python's defaults. Any other is the user's choice.
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape", "backslashreplace"):
            stream.reconfigure(errors=_HANDLER)


def _spelling(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    character, following = error.object[error.start], error.start + 1
    name = unicodedata.name(character, "")
    if character in _SPELLINGS:
        return _SPELLINGS[character], following
    if name.startswith("GREEK SMALL LETTER"):
        return name.split()[-1].lower(), following
    if "\udc80" <= character <= "\udcff":  # a byte of a file's name, which goes out as it came in
        return character.encode("ascii", "surrogateescape"), following
    return character.encode("ascii", "backslashreplace").decode("ascii"), following
