"""Hard-coded programs to measure against. They are ceilings and baselines, not part of the product."""
