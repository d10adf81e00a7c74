# SPDX-License-Identifier: GPL-2.0-only
"""Kernels that lack things: only the feature is off, and status says why."""

from vm.scenario import SMP, scenario

from .checks import (MS, OF_SCHEDSTAT, at_least, contains, equal, ledger, near,
                     row, rows)

NEEDS = {
    "cgroups": "CGROUPS",
    "throttle": "CFS_BANDWIDTH",
    "throttle_exact": "CFS_BANDWIDTH KPROBES",
    "block": "BLOCK",
    "block_bios": "BLOCK",
    "netlink": "NET",
    "debugfs": "DEBUG_FS",
}


def features_off(status):
    return {name: feature["reason"]
            for name, feature in status["features"].items()
            if not feature["on"]}


@scenario()
def status_names_what_the_kernel_lacks(guest):
    out = guest.run("""
        load
        satacct status --json >status
        satacct status >text
    """)
    off = features_off(out.json("status"))
    for feature, options in NEEDS.items():
        lacking = [each for each in options.split()
                   if not guest.kernel.has(each)]
        equal((feature, feature in off), (feature, bool(lacking)))
        if lacking:
            contains(off[feature], f"CONFIG_{lacking[0]}")
            contains(" ".join(out.text("text").split()), off[feature])


@scenario(needs="BLOCK", module="satacct-faults")
def m7_a_missing_hook_costs_one_feature(guest):
    out = guest.run("""
        load
        satacct status --json >whole
        rmmod satacct
        insmod /satacct-faults.ko fault_missing_hook=block_rq_issue
        satacct status --json >lame
        satacct time --json -o report -- work steps sleep:300 >own
        attempt disk satacct disk 0.1 1
        rmmod satacct
        attempt insmod insmod /satacct-faults.ko \\
            fault_missing_hook=sched_switch
        test ! -d /sys/module/satacct
    """, ("cannot attach to the tracepoint sched_switch",))
    whole, lame = (features_off(out.json(name)) for name in ("whole", "lame"))
    equal(set(lame) - set(whole), {"block"})
    contains(lame["block"], "block_rq_issue")
    contains(" ".join((out.text("disk") + out.text("disk.err")).split()),
             "block_rq_issue")
    thread = row(ledger(out.json("report")), tid=out.json("own")["pid"])
    near(thread["ns"]["sleep"], 300 * MS, OF_SCHEDSTAT)
    at_least(out.number("insmod.status"), 1)


@scenario(SMP)
def counters_never_tear_or_fall(guest):
    """Reads without pause while 64-bit sums pass many a multiple of 2**32."""
    out = guest.run("""
        load
        work steps -n carrier -j 8 -c 1 -t 600000 spin:1 sleep:1 >/dev/null &
        sleep 1
        taskset 1 satacct offcpu --by process --json 0.05 100 >windows
        taskset 1 satacct runq --json 0.02 200 >waits
    """)
    # A figure that jumped, or fell and so was cut off at zero, adds up high.
    windows = out.json_lines("windows")
    pid = rows(windows[0], comm="carrier")[0]["pid"]
    near(sum(ns or 0 for window in windows
             for ns in row(window, pid=pid)["ns"].values()),
         sum(window["window_ns"] for window in windows), OF_SCHEDSTAT)
    for window in out.json_lines("waits"):
        wait = row(window, name="all")["wait"]
        assert wait["sum_ns"] < 1 << 32, wait
