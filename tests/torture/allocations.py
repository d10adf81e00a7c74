# SPDX-License-Identifier: GPL-2.0-only
"""Each of the module's allocations fails in turn."""

import re

from scenarios.checks import adds_up, at_least, contains
from vm.scenario import scenario

from .common import FAULTS, SLICE, TWO_CPUS, abuse


@scenario(TWO_CPUS, needs="BLK_DEV_NULL_BLK DEBUG_FS KALLSYMS", module=FAULTS)
def each_site_fails(guest):
    """Each load refuses one call that no earlier load did, until none is left.
    A site is a caller and its pool; its second call counts as another."""
    out = abuse(guest, f"""
        slow_disk 0 4
        exercise() {{
            work cgroups $CGROUP/brief 2
            work steps read:/dev/nullb0:2 fork:sleep:1
            for twice in 1 2; do
                grep -q refused log ||
                    satacct flame -o /dev/null --format raw 0.2 || :
                dmesg >log
            done
            cat $VIEWS/snapshot || cat $VIEWS/snapshot
        }}
        spared=1
        for round in $(seq {8 if SLICE else 128}); do
            : >log
            if insmod /satacct-faults.ko fault_allocations_but=$spared; then
                exercise >/dev/null
                rmmod satacct
            fi 2>/dev/null
            dmesg -r >log
            dmesg -rc >>all
            site=$(sed -n 's/.*refused site \\([-0-9]*\\) .*/\\1/p' log |
                head -n 1)
            [ -n "$site" ] || break
            spared=$spared,$site
        done
        echo "$site" >unfinished
        load
        satacct offcpu --since-load --json >report
    """, seconds=1800)
    sites = dict(re.findall(r"refused site (\S+) in (\w+)", out.text("all")))
    callers = set(sites.values())
    print(f"     {len(sites)} allocations refused, in {len(callers)} "
          "functions", flush=True)
    out.files[".log"] = out.files["all"]
    assert not (said := out.kernel_complaints(("out of memory, or",))), said
    adds_up(out.json("report"))
    at_least(len(sites), 8)
    if not SLICE:
        assert not out.text("unfinished").strip(), "more sites than rounds"
        contains(" ".join(callers), "sa_capture_start", "sa_stream_create")


@scenario(TWO_CPUS, needs="FAILSLAB DEBUG_FS")
def the_kernel_fails_each_allocation_of_a_snapshot(guest):
    out = abuse(guest, """
        load
        echo 0 >/sys/kernel/debug/failslab/verbose
        echo N >/sys/kernel/debug/failslab/ignore-gfp-wait
        for nth in $(seq 60); do
            work forks 2 0
            (echo $nth >/proc/self/fail-nth; exec 3<$VIEWS/snapshot) \\
                2>/dev/null && echo opened >>results || echo refused >>results
        done
        satacct offcpu --since-load --json >report
    """)
    at_least(out.text("results").count("refused"), 5)
    contains(out.text("results").split()[-1], "opened")
    adds_up(out.json("report"))
