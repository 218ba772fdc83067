"""`sasfid generate` on the example, for a small set and a large one."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import command_cost

COUNTS = (50, 1000)


def time_sets(folder: Path) -> None:
    command_cost(folder, "sasfid", "generate", "scene.yaml", "--example", "--count", "16")  # compiles the kernels
    print("sasfid generate, on the example.")
    for count in COUNTS:
        command = "sasfid", "generate", "scene.yaml", "--count", str(count), "--out", str(count)
        cost = command_cost(folder, *command)
        disk_gb = sum(path.stat().st_size for path in (folder / str(count)).rglob("*")) / 1e9
        print(
            f"  {count:,} chips: {cost}, {disk_gb:.2f} GB of disk. Again: {command_cost(folder, *command)}", flush=True
        )


def run() -> None:
    with TemporaryDirectory() as folder:
        time_sets(Path(folder))
