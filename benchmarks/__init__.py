"""Speed beside the alternatives. `make bench` runs every module here that has a `measure` function."""
