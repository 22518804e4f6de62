"""Ordinary Python that must give the same results, errors and attributes compiled as plain.

Each snippet module has a class `Cases`. Every public method is a case, to be called with k = 0 to 5 in turn on a fresh
object. Some raise for some k on purpose. `generator` writes more such classes at random.
"""
