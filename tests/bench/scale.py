# SPDX-License-Identifier: GPL-2.0-only
"""The same costs on a crowded machine, and a report's beside pidstat's."""

from pathlib import Path

from vm.guest import Guest

from . import flame
from .budgets import show
from .events import BENCHMARKS, cost

# Busybox's time takes kilobytes for pages.
PROGRAMS = (Path("/usr/bin/pidstat"), Path("/usr/bin/time"))
PEER = "pidstat -t"
READERS = ("satacct use", "satacct offcpu", PEER)
MOST_RISE = 1.1
SECONDS = 3600


def _added(guest: Guest, switches: int) -> list[float]:
    return [cost(guest, each, "load", "rmmod satacct") - cost(guest, each)
            for each in BENCHMARKS] + [flame.cost(guest, switches)]


def _grow(guest: Guest, threads: int) -> None:
    """Ten threads in each new cgroup."""
    guest.run(f"""
        ulimit -u unlimited
        sysctl -qw kernel.threads-max=30000
        start parked work park {threads} $CGROUP/crowd{threads}- \\
            {threads // 10} >/dev/null
    """, timeout=SECONDS)


def _read(guest: Guest, disks: int) -> dict[str, tuple[float, float]]:
    """Millions of instructions, and MiB at most, for a report on a second."""
    out = guest.run(f"""
        load
        for disk in $(seq 0 {disks - 1}); do
            work steps read:/dev/nullb$disk:1 >/dev/null
        done
        sleep 2
    """ + "".join(f"""
        make_cgroup reader
        sh -c 'echo 0 >$CGROUP/reader/cgroup.procs
               exec /bin/time -f %M -o kib{number} {reader} 1 1' >/dev/null
        cgroup_cpu_ns reader >ns{number}
        await rmdir $CGROUP/reader
    """ for number, reader in enumerate(READERS)) + """
        satacct status --json >status
        rmmod satacct
    """, timeout=SECONDS)
    status = out.json("status")
    print(f"  the module holds {status['memory_bytes'] / 1024:,.0f} KiB for",
          ", ".join(f"{n:,} {name}" for name, n in status["counts"].items()))
    return {reader: (out.number(f"ns{number}") / 1e6,
                     out.number(f"kib{number}") / 1024)
            for number, reader in enumerate(READERS)}


def measure(guest: Guest) -> bool:
    print("\nAt 1,000 threads, 100 cgroups and 10 disks; then ten times that")
    guest.run("slow_disk 0 64 irqmode=0 nr_devices=10; make_cgroup bench")
    alone = _added(guest, flame.SWITCHES)
    _grow(guest, 1000)
    tenth = _read(guest, 10)
    guest.run("rmmod null_blk; slow_disk 0 64 irqmode=0 nr_devices=100")
    _grow(guest, 9000)
    whole = _read(guest, 100)
    within = True
    print("Instructions added there, with a budget of a tenth more than alone")
    for title, before, after in zip(
            ("context switch", "block request", "switch with flame"), alone,
            _added(guest, flame.SWITCHES_IN_A_CROWD), strict=True):
        within &= show(title, after, round(MOST_RISE * before))
    for column, title in enumerate(("Millions of instructions", "MiB")):
        print(f"{title} for a report; at a tenth, then at full size")
        for reader in READERS:
            budget = MOST_RISE * 10 * tenth[reader][column]
            if not column:
                budget = min(budget, whole[PEER][column])
            show(reader, tenth[reader][column])
            within &= show("", whole[reader][column],
                           None if reader == PEER else round(budget))
    return within
