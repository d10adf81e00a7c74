# SPDX-License-Identifier: GPL-2.0-only
"""Counts the guest instructions that each tool adds to a context switch and to
a block request. Under `-icount shift=0` a guest nanosecond is one instruction.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from vm import initramfs, kernels
from vm.guest import Guest, ScriptFailed
from vm.host import BUILD, SetupError
from vm.qemu import GuestLost, Machine

from . import recording
from .budgets import show

PEERS = Path("/usr/sbin")
REPEATS = 3
EVENTS = 10000
FLAME_EVENTS = 200000
MEMORY_BUDGET_KIB = 2048


@dataclass(frozen=True)
class Benchmark:
    title: str
    workload: str
    budget: int
    peers: tuple[str, ...]
    flame_budget: int | None = None


BENCHMARKS = (
    Benchmark("context switch and its wake-up", f"work pingpong {EVENTS // 2}",
              550, ("cpudist", "runqlat", "offcputime"), 780),
    Benchmark("block request", f"work steps read:/dev/nullb0:{EVENTS}",
              350, ("biolatency", "biolatency -D -Q")),
)
# This disk completes a request as it is issued, so nothing ever idles.
SETUP = """
    slow_disk 0 64 irqmode=0
    make_cgroup bench
"""


def cost(guest: Guest, benchmark: Benchmark, start: str = "",
         stop: str = "") -> float:
    """Instructions for each event, with a tool running."""
    out = guest.run(f"""
        {start}
        sleep 3
        for repeat in $(seq {REPEATS}); do
            sh -c 'echo 0 >$CGROUP/bench/cgroup.procs
                   exec {benchmark.workload}' >>runs
        done
        {stop}
    """)
    return statistics.median(
        float(run["wall_ns"] / run.get("switches", EVENTS))
        for run in out.json_lines("runs"))


def peer_cost(guest: Guest, benchmark: Benchmark, peer: str) -> float:
    # A peer that failed to attach has exited, and so cannot be interrupted.
    return cost(guest, benchmark, f"{peer} >/tmp/peer 2>&1 &",
                "kill -INT $! || { cat /tmp/peer; false; }; wait")


def flame_cost(guest: Guest) -> float:
    """The tool takes its turns on the workload's CPU, so its work is in the
    workload's wall time. The runs are long enough to hold its periodic work.
    """
    workload = f"""sh -c 'echo 0 >$CGROUP/bench/cgroup.procs
                          exec work pingpong {FLAME_EVENTS // 2}' >>runs"""
    out = guest.run(f"""
        sleep 1
        {workload}
        load
        satacct flame --mode wall -o profile.folded 1h 2>/dev/null &
        sleep 1
        {workload}
        kill -INT $!
        wait $!
        grep -q '^work;.*pingpong_main.*;.pipe. ' profile.folded
        rmmod satacct
    """)
    bare, sampled = (float(run["wall_ns"] / run["switches"])
                     for run in out.json_lines("runs"))
    return sampled - bare


def instructions(guest: Guest, quick: bool) -> bool:
    guest.run(SETUP)
    within = True
    for benchmark in BENCHMARKS:
        bare = cost(guest, benchmark)
        print(f"\nInstructions added to a {benchmark.title} "
              f"({bare:,.0f} bare)")
        ours = cost(guest, benchmark, "load", "rmmod satacct")
        within &= show("satacct", ours - bare, benchmark.budget)
        if benchmark.flame_budget and not quick:
            within &= show("satacct flame", flame_cost(guest),
                           benchmark.flame_budget)
        for peer in () if quick else benchmark.peers:
            show(peer, peer_cost(guest, benchmark, peer) - bare)
    return within


def memory(guest: Guest) -> bool:
    print("\nKiB held with 2 CPUs and 200 threads (a peer: its BPF maps and "
          "programs)")
    status = guest.run("""
        load
        start crowd work threads 200 3600000
        sleep 2
        satacct status --json >status
        cat /sys/module/satacct/coresize >code
        rmmod satacct
    """)
    within = show("satacct", (status.json("status")["memory_bytes"]
                              + status.number("code")) / 1024,
                  MEMORY_BUDGET_KIB)
    for peer in (peer for each in BENCHMARKS for peer in each.peers):
        out = guest.run(f"""
            {peer} >/dev/null 2>&1 &
            await grep -q ^link_type /proc/$!/fdinfo -r
            sleep 1
            cat /proc/$!/fdinfo/* |
                awk '/^memlock/ {{ n += $2 }} END {{ print n }}' >bytes
            kill -KILL $!
        """)
        show(peer, out.number("bytes") / 1024)
    return within


def main() -> int:
    parser = argparse.ArgumentParser("bench", description=__doc__)
    parser.add_argument("kernel", nargs="?", default="6.1")
    parser.add_argument("--quick", action="store_true",
                        help="only the module's instructions")
    parser.add_argument("--only", choices=("recording",),
                        help="this part alone")
    options = parser.parse_args()
    kernel = kernels.packaged(options.kernel)
    peers = set() if options.quick or options.only else {
        PEERS / peer.split()[0]
        for benchmark in BENCHMARKS for peer in benchmark.peers}
    with tempfile.TemporaryDirectory(prefix="satacct-") as directory:
        archive = initramfs.pack(kernel, Path(directory), ["satacct"],
                                 [BUILD / "satacct", *peers])
        within = True
        if not options.only:
            print(f"Linux {kernel.release} under QEMU; median of {REPEATS} "
                  f"runs of {EVENTS:,} events in a cgroup")
            with contextlib.closing(Guest(kernel, archive,
                                          Machine(shift=0))) as guest:
                within = instructions(guest, options.quick)
        if options.only or not options.quick:
            with contextlib.closing(Guest(
                    kernel, archive, Machine(cpus=2, shift=None))) as guest:
                if not options.only:
                    within &= memory(guest)
                    guest.run("reset_guest")
                within &= recording.measure(guest, Path(directory))
    return 0 if within else 1


try:
    sys.exit(main())
except (SetupError, GuestLost, ScriptFailed) as error:
    sys.exit(f"bench: {error}")
