"""Folders of results, and what tells one experiment from another."""
