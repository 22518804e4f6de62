import os

from hypothesis import settings

# The built-in classes run without index checks in production, so here they run with them.
os.environ.setdefault("RLGLUE_CHECKED", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
