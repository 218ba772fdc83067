"""The cores and memory that this process really has, which under a batch system are not the machine's."""

from contextlib import suppress
from pathlib import Path

import joblib
import psutil

_BASE_BYTES = 1.5e9  # libraries, and the tables or chips that all workers share
_WORKER_BYTES = 0.6e9  # its own arrays, and its share of what is prepared ahead


def memory_bytes(membership: Path = Path("/proc/self/cgroup"), groups: Path = Path("/sys/fs/cgroup")) -> int:
    """The machine's memory, or the lowest limit on this process's control groups and their parents."""
    limits = [psutil.virtual_memory().total]
    for line in membership.read_text("utf-8").splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        for folder in (Path(group), *Path(group).parents):
            for name in ("memory.max", "memory.limit_in_bytes"):  # versions 2 and 1
                with suppress(OSError, ValueError):  # absent, or "max"
                    limits.append(int((groups / controllers / folder.relative_to("/") / name).read_bytes()))
    return min(limits)


def worker_count() -> int:
    """One a core, as affinity, quotas and LOKY_MAX_CPU_COUNT allow, and no more than the memory holds."""
    return max(1, min(joblib.cpu_count(), int((memory_bytes() - _BASE_BYTES) / _WORKER_BYTES)))
