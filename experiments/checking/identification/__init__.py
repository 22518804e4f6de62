"""Say which algorithm a class is, by comparing each of its transitions with those of our own classes."""
