"""Run leaklint, leaklens and timeleak side by side on a folder, and print the ratios of their times."""

from __future__ import annotations

import argparse
import shutil
from pathlib import Path

from timing import COLD, LEAKLINT, time_in_turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", metavar="BIN", help="the folder of the peers' commands (default: PATH)")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    leaklens, timeleak = (shutil.which(name, path=arguments.peers) for name in ("leaklens", "timeleak"))
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder")
    if not leaklens or not timeleak:
        parser.error("the peers are missing: pip install leaklens-ml==0.11.0 timeleak==0.1.0")

    timings = time_in_turns(
        {
            "leaklint, cold": [*COLD, folder],
            "leaklint, warm": [*LEAKLINT, folder],
            "leaklens": [Path(leaklens).absolute(), "--scan", folder],
            "timeleak": [Path(timeleak).absolute(), folder],
        },
        arguments.runs,
    )
    for name, timing in timings.items():
        print(f"{name:<16}{timing.seconds:7.3f} s{timing.megabytes:6.0f} MB")
    for ours, theirs in (("leaklint, cold", "leaklens"), ("leaklint, warm", "timeleak")):
        print(f"{ours} / {theirs}: {timings[ours].seconds / timings[theirs].seconds:.2f}")


if __name__ == "__main__":
    main()
