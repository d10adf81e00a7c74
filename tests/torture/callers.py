# SPDX-License-Identifier: GPL-2.0-only
"""Requests that are malformed, cut short, or made without the right to."""

import errno

from scenarios.checks import equal
from vm.scenario import scenario

from .common import SEED, SLICE, TWO_CPUS, abuse

REQUESTS = 200 if SLICE else 3000
DENIED = {errno.EPERM, errno.EACCES}


@scenario(TWO_CPUS, needs="NET")
def malformed_requests_get_an_error(guest):
    """One in ten is followed by a good one, whose caller hangs up."""
    out = abuse(guest, f"""
        start parked work park 200 $CGROUP/crowd 1
        load
        work requests {SEED} {REQUESTS} >refused
    """)
    equal(out.number("refused"), REQUESTS)


@scenario(TWO_CPUS, needs="NET NET_NS USER_NS DEBUG_FS")
def only_the_hosts_root_gets_in(guest):
    """By netlink, debugfs, the device, and a descriptor that root left open.
    Whatever a caller opened would pin the module."""
    out = abuse(guest, f"""
        load
        exec 9</dev/satacct
        for who in root nobody contained net_admin; do
            start held work steps become:$who {"knock:8 " * 20} \\
                name:held sleep:600000 8>$who
            cat /sys/module/satacct/refcnt >$who.holds
            kill $!
            wait $! || :
        done
        exec 9<&-
    """)
    equal(out.json_lines("root"), [[0, 0, 0, errno.EINVAL]] * 20)
    equal(out.number("root.holds"), 1 + 2 * 20)
    for who in "nobody", "contained", "net_admin":
        errors = [error for line in out.json_lines(who) for error in line]
        equal((len(errors), set(errors) - DENIED), (80, set()))
        equal(out.number(f"{who}.holds"), 1)
