"""Section 4: fitted Q iteration."""

import sys

from experiments.cli import main

if __name__ == "__main__":
    main(["study", "caronhill", "--part", "4", "--out", "section4", *sys.argv[1:]])
