"""The helpers that the course ships beside its notebooks, for a notebook that comes without them."""
