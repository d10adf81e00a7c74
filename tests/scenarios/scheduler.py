# SPDX-License-Identifier: GPL-2.0-only
"""Threads' lives and waits, where tools of this kind have gone wrong."""

from vm.scenario import SMP, V1_PREEMPTIBLE, scenario

from .checks import (MS, OF_PERCENTILE, OF_SCHEDSTAT, OF_WALL_TIME, SECOND,
                     adds_up, at_least, at_most, equal, ledger, near,
                     nothing_lost, row, rows, verdict, waited)


def timeslices(schedstat):
    """How often a CPU was given to a task other than its idle one."""
    return sum(int(line.split()[9]) for line in schedstat.splitlines()
               if line.startswith("cpu"))


@scenario(SMP, needs="SCHEDSTATS")
def s1_idle_tasks_give_no_samples(guest):
    out = guest.run("""
        cat /proc/schedstat >before
        load
        work steps -c 0 -r 500 sleep:1 >/dev/null &
        work steps -c 1 -r 500 sleep:1 >/dev/null
        wait
        satacct runq --since-load --json >runq
        cat /proc/schedstat >after
        satacct offcpu --by thread --since-load --json >threads
    """)
    runq = out.json("runq")
    wait = row(runq, name="all")["wait"]
    at_least(wait["count"], 500)
    at_most(wait["count"],
            timeslices(out.text("after")) - timeslices(out.text("before")))
    at_most(wait["buckets"][-1][0], runq["window_ns"])
    adds_up(out.json("threads"))
    equal(rows(out.json("threads"), tid=0), [])


@scenario(SMP, module="satacct-faults")
def s2_clock_runs_backwards(guest):
    skew = 200 * MS
    out = guest.run(f"""
        insmod /satacct-faults.ko fault_clock_skew_ns={skew}
        sleep 1
        work steps -n nomad -r 50 cpu:0 sleep:1 cpu:1 sleep:1 >/dev/null
        taskset 1 satacct offcpu --by thread --since-load --json >threads
        taskset 1 satacct runq --since-load --json >runq
    """)
    threads, runq = out.json("threads"), out.json("runq")
    at_least(threads["lost"]["clock_backwards"], 1)
    for thread in threads["rows"]:
        for ns in thread["ns"].values():
            assert 0 <= (ns or 0) <= threads["window_ns"] + skew, thread
    at_most(row(runq, name="all")["wait"]["buckets"][-1][0],
            runq["window_ns"] + skew)


def two_busy_threads(guest):
    out = guest.run("""
        load
        satacct time --json -o life -- \\
            work steps -n busy -j 2 -t 12000 spin:100 >own &
        usleep 500000
        satacct offcpu --by thread --json 10 1 >window
        satacct use --json 1 1 >use
        wait $!
    """)
    life, window = ledger(out.json("life")), ledger(out.json("window"))
    equal(len(out.json_lines("own")), 2)
    for own in out.json_lines("own"):
        thread = row(life, tid=own["pid"])
        near(thread["ns"]["run"], own["cpu_ns"], OF_SCHEDSTAT)
        near(waited(thread), own["queued_ns"], OF_SCHEDSTAT)
        thread = row(window, tid=own["pid"])
        near(thread["wall_ns"], window["window_ns"], OF_WALL_TIME)
        near(thread["ns"]["run"], 5 * SECOND, OF_SCHEDSTAT)
        near(thread["ns"]["runq"], 5 * SECOND, OF_SCHEDSTAT)
    equal(verdict(out.json("use"), "cpu", "all"), "saturated")


@scenario()
def s3_two_busy_threads(guest):
    two_busy_threads(guest)


@scenario(V1_PREEMPTIBLE, needs="PREEMPTION CGROUPS")
def s3_two_busy_threads_with_full_preemption(guest):
    two_busy_threads(guest)


@scenario()
def one_busy_thread_is_no_queue(guest):
    out = guest.run("""
        load
        start busy work steps -n busy spin:5000
        satacct use --json 1 1 >use
    """)
    equal(verdict(out.json("use"), "cpu", "all"), "busy")


@scenario(SMP, needs="SCHED_INFO")
def threads_that_migrate_agree_with_schedstat(guest):
    """The scheduler dates a preemption from the wake-up that causes it, and a
    busy host can put milliseconds between the two. So wake-ups are few."""
    out = guest.run("""
        load
        satacct time --json -o report -- work steps -j 5 -t 6000 \\
            cpu:0 spin:400 cpu:1 spin:400 sleep:5 >own
    """)
    report, accounts = out.json("report"), out.json_lines("own")
    adds_up(report)
    threads = [row(report, tid=own["pid"]) for own in accounts]
    near(sum(thread["ns"]["run"] for thread in threads),
         sum(own["cpu_ns"] for own in accounts), OF_SCHEDSTAT)
    near(sum(map(waited, threads)),
         sum(own["queued_ns"] for own in accounts), OF_SCHEDSTAT)


@scenario(needs="SCHED_INFO FAIR_GROUP_SCHED")
def run_queue_histogram(guest):
    """A real-time thread leaves a gap every 30 ms, so sleeping 10 costs 20."""
    # On PREEMPT_RT only real-time threads' timers fire while one is running.
    policy = "fifo:1" if guest.kernel.has("PREEMPT_RT") else ""
    out = guest.run(f"""
        make_cgroup patient
        load
        start patient work steps -n patient -g $CGROUP/patient -r 200 \\
            {policy} sleep:10 >own
        work steps -t 7000 fifo:2 sleep:5 spin:25 >/dev/null
        for by in cpu cgroup; do
            satacct runq --by $by --since-load --json >$by
        done
    """)
    nothing_lost(out.json("cgroup"))
    wait = row(out.json("cgroup"), name="/patient")["wait"]
    near(wait["sum_ns"], out.json("own")["queued_ns"], OF_SCHEDSTAT)
    near(wait["p50_ns"], 20 * MS, OF_PERCENTILE)
    near(wait["p90_ns"], 20 * MS, OF_PERCENTILE)
    at_least(wait["count"], 200)
    equal(sum(count for _, _, count in wait["buckets"]), wait["count"])
    at_least(out.json("cpu")["rows"][0]["wait"]["sum_ns"], wait["sum_ns"])


@scenario()
def s4_waits_begun_before_the_load(guest):
    steps = {"sleep": "sleep", "poll": "poll", "lock": "futex",
             "pipe": "pipe-read", "child": "child", "stopped": "stop"}
    out = guest.run("".join(
        f"start {state}-er work steps -n {state}-er {step}:15000\n"
        for state, step in steps.items())
        + "sleep 1; load; satacct offcpu --by thread --json 10 1 >report")
    report = ledger(out.json("report"))
    near(report["window_ns"], 10 * SECOND, OF_SCHEDSTAT)
    for state in steps:
        times = row(report, comm=f"{state}-er")["ns"]
        assert times[state], f"expected {state}: {times}"
        near(times[state], report["window_ns"], OF_WALL_TIME)


@scenario(needs="FAIR_GROUP_SCHED")
def s5_name_pid_and_cgroup_belong_together(guest):
    out = guest.run("""
        make_cgroup red
        make_cgroup blue
        load
        work steps -n rose -g $CGROUP/red -r 100 spin:3 sleep:1 >red &
        work steps -n iris -g $CGROUP/blue -r 100 spin:6 poll:1 >blue
        wait
        for by in thread process cgroup; do
            satacct offcpu --by $by --since-load --json >$by
        done
        satacct offcpu --by thread -c /red --since-load --json >only-red
    """)
    for comm, group, absent in ("rose", "red", "poll"), ("iris", "blue",
                                                         "sleep"):
        own = out.json(group)
        thread = row(ledger(out.json("thread")), comm=comm)
        equal((thread["pid"], thread["tid"], thread["cgroup"]),
              (own["pid"], own["pid"], f"/{group}"))
        for each in (thread, row(ledger(out.json("process")), pid=own["pid"]),
                     row(ledger(out.json("cgroup")), cgroup=f"/{group}")):
            near(each["ns"]["run"], own["cpu_ns"], OF_SCHEDSTAT)
            equal(each["ns"][absent], 0)
    equal([each["comm"] for each in out.json("only-red")["rows"]], ["rose"])


@scenario(needs="CHECKPOINT_RESTORE")
def s6_pid_is_reused(guest):
    out = guest.run("""
        load
        satacct offcpu --by thread --json 3 1 >thread &
        satacct offcpu --by process --json 3 1 >process &
        usleep 500000
        for life in "first sleep:600" "second poll:400"; do
            echo 20000 >/proc/sys/kernel/ns_last_pid
            work steps -n $life >>own
        done
        wait
    """)
    equal([own["pid"] for own in out.json_lines("own")], [20001, 20001])
    for by in "thread", "process":
        report = ledger(out.json(by))
        first = row(report, pid=20001, comm="first")["ns"]
        second = row(report, pid=20001, comm="second")["ns"]
        near(first["sleep"], 600 * MS, OF_SCHEDSTAT)
        near(second["poll"], 400 * MS, OF_SCHEDSTAT)
        equal((first["poll"], second["sleep"]), (0, 0))


@scenario(needs="PID_NS")
def s7_pid_namespace(guest):
    out = guest.run("""
        load
        start outsider work steps -n outsider sleep:60000
        unshare -pf --mount-proc sh -ec '
            . /fixtures.sh
            start insider work steps -n insider sleep:60000
            echo $! >pid
            satacct offcpu --by thread -p $! --json 1 1 >chosen
            satacct offcpu --by thread --json 1 1 >all
            satacct time --json -o time -- work steps sleep:100 >own'
    """)
    pid = out.number("pid")
    equal([(each["pid"], each["tid"], each["comm"])
           for each in out.json("chosen")["rows"]], [(pid, pid, "insider")])
    equal(row(out.json("all"), tid=pid)["comm"], "insider")
    for outsider in rows(out.json("all"), comm="outsider"):
        assert not outsider["pid"], f"a pid of another namespace: {outsider}"
    near(row(out.json("time"), tid=out.json("own")["pid"])["ns"]["sleep"],
         100 * MS, OF_SCHEDSTAT)


@scenario(needs="BLK_DEV_DM BLK_DEV_NULL_BLK")
def s8_idle_workers_and_a_stuck_writer(guest):
    out = guest.run("""
        slow_disk 1 8
        mapped_disk /dev/nullb0
        load
        work dm suspend mapped
        start stuck work steps -n stuck store:/dev/dm-0:1
        sleep 1
        satacct offcpu --by thread --json 5 1 >report
    """)
    report = ledger(out.json("report"))
    near(row(report, comm="stuck")["ns"]["io"], report["window_ns"],
         OF_WALL_TIME)
    workers = [each for each in report["rows"]
               if each["comm"].startswith(("kworker/", "ksoftirqd/"))]
    at_least(len(workers), 3)
    for worker in workers:
        assert worker["ns"]["idle"] >= 0.98 * worker["wall_ns"], worker


@scenario(needs="FAIR_GROUP_SCHED CGROUP_CPUACCT")
def s9_short_lived_processes(guest):
    out = guest.run("""
        make_cgroup brief
        load
        cut -d ' ' -f 1 /proc/uptime >began
        sh -c 'echo 0 >$CGROUP/brief/cgroup.procs; exec work forks 5000 1'
        cut -d ' ' -f 1 /proc/uptime >ended
        satacct offcpu --by cgroup --since-load --json >report
        cgroup_cpu_ns brief >used
    """)
    adds_up(out.json("report"))
    used = out.number("used")
    if guest.kernel.version < (4, 4):
        # It charges a process's last slice to the root. The CPU never idled.
        used = (float(out.text("ended")) - float(out.text("began"))) * SECOND
    at_least(used, 5 * SECOND)
    near(row(out.json("report"), cgroup="/brief")["ns"]["run"], used,
         OF_SCHEDSTAT)


@scenario()
def exec_by_a_thread_that_is_not_the_leader(guest):
    out = guest.run("""
        load
        satacct time --json -o time -- work exec 500 poll:700 >own
        satacct offcpu --by process --since-load --json >process
    """)
    pid, report = out.json("own")["pid"], ledger(out.json("time"))
    successor = row(report, comm="successor")
    equal((successor["pid"], successor["tid"]), (pid, pid))
    near(row(report, comm="leader")["ns"]["sleep"], 500 * MS, OF_SCHEDSTAT)
    for each in successor, row(ledger(out.json("process")), pid=pid):
        near(each["ns"]["run"], out.json("own")["cpu_ns"], OF_SCHEDSTAT)
        near(each["ns"]["poll"], 700 * MS, OF_SCHEDSTAT)


@scenario()
def threads_roll_up_into_their_process(guest):
    out = guest.run("""
        load
        start crowd work threads 9 60000
        satacct offcpu --by thread -p $! --json 2 1 >thread
        satacct offcpu --by process -p $! --json 2 1 >process
    """)
    threads = ledger(out.json("thread"))
    equal(len(threads["rows"]), 10)
    for thread in threads["rows"]:
        near(thread["wall_ns"], threads["window_ns"], OF_WALL_TIME)
    processes = ledger(out.json("process"))
    near(row(processes, comm="crowd")["wall_ns"], 10 * processes["window_ns"],
         OF_WALL_TIME)
