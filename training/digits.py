"""Makes the shipped ``digits`` model: ``python -m training.digits DATA``."""

import argparse
from pathlib import Path

from unmingle.cli.console import showing_progress
from unmingle.decoding.recogniser import SHIPPED
from unmingle.decoding.teaching import train

LISTS = ["digits-connected/index.csv", "digits-fsdd/train.csv"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {' and '.join(LISTS)}")
    parser.add_argument("--effort", type=float, default=16)
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED["digits"])
    options = parser.parse_args()
    lists = [options.data / name for name in LISTS]
    with showing_progress("digits") as progress:
        train(lists, effort=options.effort, progress=progress).save(options.output, force=True)


if __name__ == "__main__":
    main()
