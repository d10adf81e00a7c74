# SPDX-License-Identifier: GPL-2.0-only
"""`satacct report` as it is read and filtered, and the rest of `use`."""

from vm.scenario import scenario

from .checks import (OF_SCHEDSTAT, at_least, at_most, contains, equal, near,
                     row, verdict)
from .incidents import QUOTA, SLOW_DISK
from .staging import Counters, found

TWO_TROUBLES = """
    slow_disk 10 1
    make_cgroup web 20
    team api -g $CGROUP/web worker=1 spin:5
    api=$!
    team scanner reader=8 read:/dev/nullb0:1
    scanner=$!
    team ticker clock=1 sleep:100
    ticker=$!
    sleep 1
"""
THROTTLED, QUEUE = ("throttled", "/web"), ("disk-saturated", "nullb0")


def figure(use, resource, name, wanted):
    cells = row(use, resource=resource, name=name)
    return next(each["value"] for column in ("utilisation", "saturation",
                                             "errors")
                for each in cells[column] if each["name"] == wanted)


@scenario(needs=f"{QUOTA} {SLOW_DISK}")
def a_filter_answers_for_one_process_or_service(guest):
    out = guest.run("load" + TWO_TROUBLES + """
        satacct -c /web --json 1 1 >service
        satacct report -p $scanner --json 1 1 >process
        attempt content satacct -p $ticker --check --json 1 1
        attempt screen satacct --check 2 1
        end_teams
    """)
    equal(found(out.json("service")), [THROTTLED])
    equal(found(out.json("process")), [QUEUE])
    equal((found(out.json("content")), out.number("content.status")), ([], 0))
    contains(" ".join(out.json("content")["notes"]), "Elsewhere")
    equal(out.number("screen.status"), 3)
    lines = out.text("screen").splitlines()
    at_most(len(lines), 24)
    at_most(max(map(len, lines)), 80)
    contains(" ".join(out.text("screen").split()), "scanner", "api",
             "satacct disk --blame -d nullb0", "pools", "caps on IOPS")


@scenario(needs=f"{QUOTA} {SLOW_DISK}")
def time_lost_is_the_workloads_own(guest):
    out = guest.run("load" + TWO_TROUBLES + """
        satacct --json 4 1 >report
        end_teams
    """)
    report = out.json("report")
    queue, quota = (each["lost_ns"] / report["window_ns"]
                    for each in report["findings"])
    near(queue, sum(1 - (each["cpu_ns"] + each["queued_ns"]) / each["wall_ns"]
                    for each in out.json("scanner")["crews"]["reader"]),
         OF_SCHEDSTAT)
    worker = out.json("api")["crews"]["worker"][0]
    near(quota, 1 - worker["cpu_ns"] / worker["wall_ns"], 2 * OF_SCHEDSTAT)


@scenario(needs=QUOTA)
def without_the_module_it_goes_by_proc(guest):
    out = guest.run("""
        make_cgroup web 20
        team api -g $CGROUP/web worker=1 spin:5
        satacct --json 1 1 >report
    """)
    equal(found(out.json("report")), [THROTTLED])
    contains(out.json("report")["not_measured"]["module"], "satacct load")


@scenario(needs="PSI", since=(5, 0))
def trouble_grows_and_is_then_over(guest):
    out = guest.run("""
        load
        sleep 300
        satacct --json 1 1 >calm
        team encoder worker=4 spin:20
        satacct --json 2 1 >growing
        sleep 20
        end_teams
        sleep 1
        satacct --json 1 1 >over
    """)
    contains(" ".join(out.json("calm")["notes"]), "Headroom (an estimate")
    equal(out.json("growing")["findings"][0]["trend"], "growing")
    equal(found(out.json("over")), [])
    contains(" ".join(out.json("over")["notes"]), "Already over")


@scenario(needs="VETH INET")
def use_counts_the_network(guest):
    """The window holds the whole of the traffic."""
    witness = ("tail -n +1 /proc/net/dev /proc/net/snmp /proc/net/netstat "
               "/proc/$$/stat")
    out = guest.run(f"""
        veth_pair
        team server acceptor=1 +listen:4 accept:close sleep:100
        {witness} >before
        satacct use --json 4 1 >use &
        reader=$!
        sleep 1
        work team -t 500 caller=1 dial:127.0.0.1 sleep:10 >/dev/null
        wait $reader
        {witness} >after
        end_teams
    """)
    use = out.json("use")
    before, after = Counters(out.text("before")), Counters(out.text("after"))
    for name, counter in (("connects", "ActiveOpens"),
                          ("accepts", "PassiveOpens"),
                          ("overflows", "ListenOverflows")):
        near(figure(use, "tcp", "tcp", name) * use["window_ns"] / 1e9,
             after.tcp(counter) - before.tcp(counter), 0.001)
    equal(verdict(use, "tcp", "tcp"), "saturated")
    equal(figure(use, "net", "veth0", "speed"), 10e9 / 8)


@scenario(needs="MEMCG CGROUP_PIDS", since=(5, 0))
def use_shows_what_fills_up(guest):
    out = guest.run("""
        mount -t tmpfs -o size=1m,nr_inodes=10 none /mnt
        head -c 921600 /dev/zero >/mnt/file
        make_cgroup jobs
        limit_cgroup jobs memory.max 16M
        limit_cgroup jobs pids.max 10
        ulimit -n 100
        team runner -g $CGROUP/jobs slot=8 +leak:10 +touch:1024 sleep:1000
        sleep 1
        satacct use --json 1 1 >use
        satacct use -c /jobs --json 1 1 >service
        echo $! >pid
        ls /proc/$!/fd >descriptors
        cat $CGROUP/jobs/memory.current >memory
    """)
    use = out.json("use")
    equal(figure(use, "fs", "/mnt", "left"), 1048576 - 921600)
    near(figure(use, "fs", "/mnt", "of_inodes"), 2 / 10, 0.001)
    equal(figure(use, "fds", f"runner/{out.number('pid')}", "in_use"),
          len(out.text("descriptors").split()))
    for report in use, out.json("service"):
        equal(figure(report, "pids", "/jobs", "left"), 1)
        near(figure(report, "memory", "/jobs", "used") * (16 << 20),
             out.number("memory"), OF_SCHEDSTAT)
    at_least(out.number("memory"), 8 << 20)
