"""Section 5: parametric Q-learning, and the bonus on a normalised update."""

import sys

from experiments.cli import main

if __name__ == "__main__":
    main(["study", "caronhill", "--part", "5", "--out", "section5", *sys.argv[1:]])
