"""Load the classes of a Jupyter notebook, without running its experiments."""
