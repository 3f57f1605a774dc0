import sys

import psutil
import pytest

import abm
from abm import memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")
MB = 10**6


def allows(megabytes):
    try:
        memory.require_memory(megabytes * MB, "it")
    except abm.InputError:
        return False
    return True


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/job/step",
            "sys/fs/cgroup/job/step/memory.max": "max",
            "sys/fs/cgroup/job/memory.max": 500 * MB,
            "sys/fs/cgroup/job/memory.current": 400 * MB,
            "sys/fs/cgroup/job/memory.stat": f"anon {300 * MB}\nactive_file {40 * MB}\ninactive_file {60 * MB}",
        },
        {  # A container sees its own group at the top, under the name that the host has for it.
            "proc/self/cgroup": "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 500 * MB,
            "sys/fs/cgroup/memory/memory.usage_in_bytes": 400 * MB,
            "sys/fs/cgroup/memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {100 * MB}",
        },
    ],
)
def test_a_control_groups_limit_counts_less_what_it_cannot_give_up(tmp_path, monkeypatch, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "ROOT", tmp_path)
    assert (allows(200), allows(201)) == (True, False)


def test_slurms_limit_counts(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", str(psutil.Process().memory_info().rss // 2**20 + 200))
    assert (allows(100), allows(300)) == (True, False)


def test_the_processs_own_limit_counts(abm_command):
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2000 * MB, before[1]))
    try:
        done = abm_command("run", "kinship", "--capacity", 20_000_000)
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
    assert (done.status, len(done.err.splitlines())) == (2, 1)
    assert "ulimit" in done.err


def test_memory_that_runs_out_unforeseen_is_no_traceback(abm_command, write):
    write("big.py", "import mesa\nclass Big(mesa.Model):\n    def __init__(self): bytearray(2**60)")
    done = abm_command("run", "big.py:Big")
    assert (done.status, done.err) == (2, "abm: the memory ran out. Make the run smaller, or allow it more.\n")
