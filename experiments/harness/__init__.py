"""Runs, seeding, statistics, storage and plots. Nothing here knows a particular agent or environment."""
