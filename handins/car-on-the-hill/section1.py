"""Section 1: the domain, and eleven transitions of a rule-based policy."""

import sys

from experiments.cli import main

if __name__ == "__main__":
    main(["study", "caronhill", "--part", "1", "--out", "section1", *sys.argv[1:]])
