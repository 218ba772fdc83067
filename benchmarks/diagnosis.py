"""How often the diagnosis names a planted fault first.

    python -m benchmarks.diagnosis [seen] [unseen] [none] [--folder SASSED] [--seed N] [--forms 1|2|4]

Every third fault of each source is "unseen": it played no part in choosing the remedies or the rules. Of the four
forms (two pixel sizes, as amplitudes or as pictures) each fault is tried in --forms, taken in turn.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import sas_fidelity as sf
from benchmarks.planted import NO_FAULT, PLANTS, Plant, planted, tone_mapped, top_decibels

PARTS = ("seen", "unseen", "none")
NULL_SEEDS = 8


def cases(part: str, seed: int) -> Iterator[tuple[str, str, Plant, int]]:
    for source, plants in PLANTS.items():
        if part == "none":
            yield from (
                (source, "no fault", NO_FAULT, seed + more) for more in range(1 if source == "spheres" else NULL_SEEDS)
            )
        for place, (name, plant) in enumerate(plants.items()):
            if part == ("unseen" if place % 3 == 2 else "seen"):
                yield source, name, plant, seed


def run(part: str, seed: int, folder: Path | None, forms: int) -> None:
    counts, seconds = Counter[str](), []
    for number, (source, name, plant, own_seed) in enumerate(cases(part, seed)):
        sizes = (False, True) if forms > 1 else (number // 2 % 2 == 1,)
        for fine in sizes if folder or source != "seabed" else ():
            measured, simulated, *scenes = planted(source, plant, fine, own_seed, folder)
            for as_pictures in (False, True) if forms == 4 else ((number + fine) % 2,):
                render = tone_mapped if source == "seabed" or (fine and number % 4 == 0) else top_decibels
                sides = map(render, (measured, simulated)) if as_pictures else (measured, simulated)
                start = time.process_time()
                found = sf.diagnose(
                    *sides, *scenes, scale="display" if as_pictures else "linear", range_axis=("y", "y")
                )
                seconds.append(time.process_time() - start)
                outcome = "silent" if not found.faults else "right" if found.faults[0] in plant.named else "wrong"
                counts.update([outcome, f"{source} {outcome}", *["with further faults"] * (len(found.faults) > 1)])
                form = f"{'fine' if fine else 'coarse'}, {render.__name__ if as_pictures else 'amplitudes'}"
                named = ", ".join(f"{own.fault} {own.share or 0:.2f}" for own in found.advice)
                print(f"{outcome:6} {source}, {name} ({form}): gap {found.gap}; {named}", flush=True)
    print(f"{part}, {len(seconds)} cases: {dict(sorted(counts.items()))}")
    print(f"CPU seconds: median {sorted(seconds)[len(seconds) // 2]:.1f}, most {max(seconds):.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--folder", type=Path, help="SASSED's pictures; without it, real seabed is left out")
    parser.add_argument("--seed", type=int, default=1, help="the rules were chosen on 0")
    parser.add_argument("--forms", type=int, choices=(1, 2, 4), default=2)
    arguments = parser.parse_args()
    for part in arguments.parts:
        run(part, arguments.seed, arguments.folder, arguments.forms)


if __name__ == "__main__":
    main()
