"""The testbed behind `rlglue testbed`, which grades an agent on the thrust car as the course's main.py does."""
