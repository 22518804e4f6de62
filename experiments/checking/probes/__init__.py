"""The probes of `rlglue check`: each tries one thing on a class."""
