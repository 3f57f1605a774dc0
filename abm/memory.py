"""Refuse what cannot fit, before allocating it."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

from abm.errors import InputError

ROOT = Path("/")
TRIFLE = 2**23  # bytes. Asking the system what is free would take longer than making a model as small as this.
# Containers and batch systems limit memory through Linux's control groups. For each version of those: the folder,
# the files that hold the limit and the use, and the prefix of the lines in memory.stat that count the files cached.
_VERSION_1 = "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"
_VERSION_2 = "sys/fs/cgroup", "memory.max", "memory.current", ""


def require_memory(size: float, what: str, option: str | None = None) -> None:
    """Raise unless `size` bytes are free for `what`."""
    if size <= TRIFLE:
        return
    free, where = min(_allowances())
    if size > free:
        raise InputError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and {max(free, 0) / 1e9:,.1f} GB is free{where}. "
            "Make it smaller.",
            option,
        )


def _allowances() -> Iterator[tuple[int, str]]:
    """The bytes left under each limit that applies, and the words that name it."""
    yield psutil.virtual_memory().available, ""
    if not psutil.LINUX:
        return
    process = psutil.Process()
    for kind, use in ((psutil.RLIMIT_AS, "vms"), (psutil.RLIMIT_DATA, "data"), (psutil.RLIMIT_RSS, "rss")):
        if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
            yield limit - getattr(process.memory_info(), use), " under this process's limit (ulimit)"
    if megabytes := _slurm_megabytes():  # SLURM may enforce it by watching, with no control group
        yield megabytes * 2**20 - process.memory_info().rss, " in this batch job"
    for folder, limit, use, prefix in _limited_groups(ROOT):
        counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        cached = sum(
            int(counts.get(f"{prefix}{state}_file", 0)) for state in ("active", "inactive")
        )  # given up at need
        yield limit - int((folder / use).read_text()) + cached, " in this container or batch job"


def _slurm_megabytes() -> int:
    per_node, per_core, cores = (
        int(os.environ.get(f"SLURM_{name}", "0")) for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return per_node or per_core * cores


@functools.cache
def _limited_groups(root: Path) -> list[tuple[Path, int, str, str]]:
    """Those with a limit among this process's control group and the groups above it."""
    membership, found = root / "proc/self/cgroup", []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        top, limit_file, use, prefix = _VERSION_1 if controllers else _VERSION_2
        group = PurePosixPath(name).relative_to("/")
        for folder in (root / top / level for level in (group, *group.parents)):
            if all(os.access(folder / file, os.R_OK) for file in (limit_file, use, "memory.stat")):
                limit = (folder / limit_file).read_text().strip()
                if limit != "max" and int(limit) < 2**62:  # how each version spells "no limit"
                    found.append((folder, int(limit), use, prefix))
    return found
