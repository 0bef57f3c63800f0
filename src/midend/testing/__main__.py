"""`python -m midend.testing`: test passes on random modules, and write each failure as a small `.ll` file."""

from __future__ import annotations

import argparse
import re
import sys
import time
from pathlib import Path

from midend.support.errors import MidendError
from midend.testing.forcing import Forcing, force_plans
from midend.testing.properties import Failure
from midend.testing.tester import enrolled_passes, search


def _force(seed: int, seconds: float, folder: Path) -> int:
    record, deadline = Forcing(), time.process_time() + seconds
    while time.process_time() < deadline:
        depth = 1 + seed % 7 // 2
        # All plans of one deep nest would take longer than the whole run.
        force_plans(seed, depth, 8000 >> 2 * depth, record)
        seed += 1
    for number, failure in enumerate(record.failures):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"nest-{number}.ll").write_text(failure)
    print(record)
    return 1 if record.failures else 0


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m midend.testing", description="Test passes on random modules."
    )
    parser.add_argument(
        "pipelines", nargs="*", metavar="PIPELINE", help="a pass or a pipeline; default: every pass"
    )
    parser.add_argument("--seconds", type=float, default=30, help="of CPU time; default: %(default)s")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--mix", nargs="*", metavar="PASS", help="passes to run first at random; none named: all"
    )
    parser.add_argument("--failures", default="failures", metavar="FOLDER", help="default: %(default)s")
    parser.add_argument(
        "--nests", action="store_true", help="force every legal plan on random loop nests instead"
    )
    options = parser.parse_args(arguments)
    if options.nests:
        return _force(options.seed, options.seconds, Path(options.failures))

    def save(failure: Failure) -> None:
        name = re.sub(r"[^\w.]+", "-", failure.pipeline).strip("-")[:80]
        path = Path(options.failures, f"{name}-{failure.seed}.ll")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(failure.as_test())
        print(
            f"{path}: {failure.kind} in '{failure.pipeline}': {failure.problem.splitlines()[0]}", flush=True
        )

    try:
        everything = enrolled_passes()
        mix = everything if options.mix == [] else options.mix
        campaign = search(
            options.pipelines or everything,
            seconds=options.seconds,
            seed=options.seed,
            mix=mix,
            on_failure=save,
        )
    except (MidendError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(campaign)
    return 1 if campaign.failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
