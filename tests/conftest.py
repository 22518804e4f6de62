import gc
import os
import signal

from hypothesis import settings

from rlglue.platforms import obstacle

# The built-in classes run without index checks in production, so here they run with them.
os.environ.setdefault("RLGLUE_CHECKED", "1")

# A shell starts background jobs deaf to Ctrl-C, and the tests that send one would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

if obstacle():
    collect_ignore = [
        f"core/test_{name}.py" for name in ("cache", "compiler", "language", "layouts", "modes", "styles", "variants")
    ]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector from searching every test and library, again and again."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
