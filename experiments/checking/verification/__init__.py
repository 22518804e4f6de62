"""`rlglue verify`."""
