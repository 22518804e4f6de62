"""Lists, dicts, arrays and random draws, written in the Python that the compiler takes. None of it runs as Python."""
