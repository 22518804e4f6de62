"""Section 3: a video of the rule-based policy."""

import sys

from experiments.cli import main

if __name__ == "__main__":
    main(["study", "caronhill", "--part", "3", "--out", "section3", *sys.argv[1:]])
