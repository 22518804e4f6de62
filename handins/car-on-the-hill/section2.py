"""Section 2: the expected return of the rule-based policy."""

import sys

from experiments.cli import main

if __name__ == "__main__":
    main(["study", "caronhill", "--part", "2", "--out", "section2", *sys.argv[1:]])
