# SPDX-License-Identifier: GPL-2.0-only
"""Troubles with a known cause, which `satacct report` must name first.

Each checks its premise first, from the kernel's counters or the workload's
own clock, so that a failure tells bad staging from a bad rule.
"""

import json

from vm.scenario import SMP, scenario

from .checks import MS, at_least, at_most, contains, equal
from .staging import stage

QUOTA = "CFS_BANDWIDTH"
GROUPS = "FAIR_GROUP_SCHED"
SLOW_DISK = "BLK_DEV_NULL_BLK"
SCSI_DISK = "SCSI_DEBUG BLK_DEV_SD"
CPU_SATURATED = ("cpu-saturated", "all")

# Columns of /proc/diskstats and /proc/net/dev, after the name.
READS, READ_MS = 0, 3
RECEIVED, SEND_DROPS = 1, 11


def more_threads_than_cpus(guest):
    threads = 3 * guest.machine.cpus
    seen = stage(guest, f"""
        make_cgroup batch
        team encoder -g $CGROUP/batch worker={threads} spin:20""")
    at_least(seen.busy(), 0.97)
    at_least(seen.held_back("encoder", "worker"), threads / 2)
    seen.finds(CPU_SATURATED)


@scenario(needs=GROUPS)
def more_threads_than_one_cpu(guest):
    more_threads_than_cpus(guest)


@scenario(SMP, needs=GROUPS)
def more_threads_than_two_cpus(guest):
    more_threads_than_cpus(guest)


@scenario(SMP)
def threads_pinned_to_one_cpu(guest):
    seen = stage(guest, "team pinned -c 1 worker=4 spin:20")
    at_least(seen.busy("cpu1"), 0.97)
    at_most(seen.load(), 1.25)
    at_least(seen.held_back("pinned", "worker"), 2.5)
    seen.finds(("hot-cpu", "cpu1"))


@scenario(SMP, since=(4, 3))
def one_thread_feeds_a_pool(guest):
    seen = stage(guest, """
        team pipeline parser=1 spin:50 give:0:1 worker=4 take:0 spin:1""")
    at_least(seen.running("pipeline", "parser"), 0.85)
    at_least(seen.threads("pipeline", "worker", "take"), 3.6)
    at_most(seen.load(), 1.35)
    seen.finds(("single-thread", "pipeline"))


@scenario(SMP, since=(4, 3))
def one_thread_serves_all_requests(guest):
    """Older kernels do not tell who woke a thread from another CPU."""
    seen = stage(guest, """
        team store server=1 take:0 spin:30 give:1:1 \\
            client=6 give:0:1 take:1 spin:1""")
    at_least(seen.running("store", "server"), 0.85)
    at_least(seen.threads("store", "client", "take"), 5.4)
    at_most(seen.load(), 1.35)
    seen.finds(("single-thread", "store"))


def bursts(guest, crews):
    seen = stage(guest, f"team fanout {crews}")
    at_most(seen.load(), 0.4)
    at_least(seen.running("fanout", "worker"), 0.24)
    if guest.kernel.has("SCHED_INFO"):
        at_least(seen.held_back("fanout", "worker"), 0.7)
    seen.finds(("cpu-bursts", "fanout"))


@scenario()
def bursts_on_a_timer(guest):
    bursts(guest, "worker=8 every:32 spin:1")


@scenario()
def bursts_from_a_dispatcher(guest):
    bursts(guest, "worker=16 take:0 spin:2 dispatcher=1 every:120 give:0:16")


LIGHT_SERVICE = """
    make_cgroup web
    team api -g $CGROUP/web handler=1 sleep:30 spin:10
"""


def light_service_waits(seen):
    at_least(seen.busy(), 0.97)
    at_most(seen.running("api", "handler"), 0.3)
    at_least(seen.held_back("api", "handler"), 0.1)


@scenario(needs=GROUPS)
def service_behind_a_greedy_cgroup(guest):
    seen = stage(guest, LIGHT_SERVICE + """
    make_cgroup batch
    team encoder -g $CGROUP/batch worker=4 spin:20""")
    light_service_waits(seen)
    seen.finds(("noisy-neighbour", "/batch"), also_true=(CPU_SATURATED,))


@scenario(needs=GROUPS)
def service_behind_a_fifo_spinner(guest):
    seen = stage(guest, LIGHT_SERVICE + """
    team poller spinner=1 +sleep:200 +fifo:10 spin:20""",
                 expect_log=("RT throttling activated",))
    light_service_waits(seen)
    at_least(seen.running("poller", "spinner"), 0.8)
    seen.finds(("noisy-neighbour", "poller"), also_true=(CPU_SATURATED,))


def quota_burnt_early(guest):
    seen = stage(guest, f"""
        make_cgroup web {50 * guest.machine.cpus}
        make_cgroup other
        team bystander -g $CGROUP/other ticker=1 sleep:50 spin:1
        team api -g $CGROUP/web worker=8 spin:5""", "$CGROUP/web/cpu.stat")
    at_least(seen.rate("cpu.stat", "nr_throttled"),
             0.8 * seen.rate("cpu.stat", "nr_periods"))
    at_least(seen.load() / seen.cpus, 0.4)
    at_most(seen.load() / seen.cpus, 0.65)
    # While the quota lasts, the eight do queue for the CPUs.
    seen.finds(("throttled", "/web"), also_true=(("cpu-bursts", "api"),))
    seen.never_names("bystander")
    seen.never_names("/other")


@scenario(needs=QUOTA)
def quota_burnt_early_on_one_cpu(guest):
    quota_burnt_early(guest)


@scenario(SMP, needs=QUOTA)
def quota_burnt_early_on_two_cpus(guest):
    quota_burnt_early(guest)


@scenario(needs=SLOW_DISK)
def disk_queue_of_synchronous_readers(guest):
    seen = stage(guest, """
        slow_disk 10 2
        team db query=1 read:/dev/nullb0:1 sleep:100
        team scanner reader=16 read:/dev/nullb0:1""")
    at_least(seen.rate("diskstats", "nullb0", READS), 180)
    for reader in seen.crew("scanner", "reader"):
        at_least(reader["wall_ns"] / reader["rounds"], 30 * MS)
    seen.finds(("disk-saturated", "nullb0"), naming=("scanner",))


@scenario(needs=f"{SLOW_DISK} AIO MQ_IOSCHED_DEADLINE")
def disk_queue_of_one_aio_job(guest):
    seen = stage(guest, """
        slow_disk 10 2
        io_scheduler mq-deadline 256
        team backup job=1 aio:/dev/nullb0:32""")
    at_least(seen.rate("diskstats", "nullb0", READ_MS) / 1000, 10)
    at_most(seen.iowait(), 0.02)
    seen.finds(("disk-saturated", "nullb0"), naming=("backup",))


def fsync_under_a_mutex(guest, crews, *chain):
    seen = stage(guest, f"slow_disk 20 64\nteam db {crews}")
    at_least(seen.threads("db", "worker", "lock"), 2.5)
    at_most(seen.load(), 0.4)
    seen.finds(("lock-contention", "db"),
               naming=(seen.out.json("db")["mutexes"][0], *chain, "nullb0"))


@scenario(needs=SLOW_DISK)
def mutex_held_by_a_logger_in_fsync(guest):
    fsync_under_a_mutex(
        guest, "worker=4 lock:0 spin:1 unlock:0 sleep:2 "
        "logger=1 lock:0 fsync:/dev/nullb0:1 unlock:0 sleep:2", "logger")


@scenario(needs=SLOW_DISK)
def mutex_held_by_each_worker_in_fsync(guest):
    fsync_under_a_mutex(
        guest, "worker=5 lock:0 fsync:/dev/nullb0:1 unlock:0 spin:1 sleep:2")


def files_exceed_the_memory_limit(guest, step):
    seen = stage(guest, f"""
        scsi_disk max_queue=1
        file_system /dev/sda
        dd if=/dev/zero of=/mnt/index bs=1M count=16 oflag=direct status=none
        make_cgroup search
        limit_cgroup search memory.max 6M
        sh -c 'echo 0 >$CGROUP/search/cgroup.procs; cat /mnt/index >/dev/null'
        team indexer -g $CGROUP/search reader=3 {step}""",
                 "$CGROUP/search/memory.stat $CGROUP/search/memory.events")
    at_least(seen.rate("memory.events", "max"), 1)
    at_least(seen.rate("memory.stat", "workingset_refault(?:_file)?"), 50)
    at_least(seen.rate("diskstats", "sda", READ_MS) / 1000, 0.8)
    seen.finds(("memory-pressure", "/search"),
               also_true=(("disk-saturated", "sda"),))


@scenario(needs=f"{SCSI_DISK} MEMCG EXT4_FS", since=(5, 0))
def read_files_exceed_the_memory_limit(guest):
    files_exceed_the_memory_limit(guest, "browse:/mnt/index:8")


@scenario(needs=f"{SCSI_DISK} MEMCG EXT4_FS", since=(5, 0))
def mapped_files_exceed_the_memory_limit(guest):
    files_exceed_the_memory_limit(guest, "fault:/mnt/index:4096")


@scenario(needs=SCSI_DISK, since=(4, 12))
def disk_fails_while_cpus_are_busy(guest):
    bad_block = 0x1234 // 8  # scsi_debug's choice of sector
    seen = stage(guest, f"""
        scsi_disk
        echo 2 >/sys/bus/pseudo/drivers/scsi_debug/opts
        team encoder worker=3 spin:20
        team db reader=1 try:/dev/sda:10 try:/dev/sda:20 try:/dev/sda:30 \\
            try:/dev/sda:{bad_block} sleep:200""",
                 "/sys/block/sda/device/ioerr_cnt",
                 ("medium error", "I/O error", "callbacks suppressed"))
    old, new = (int(counters.text("ioerr_cnt"), 16)
                for counters in (seen.before, seen.after))
    at_least(new - old, seen.seconds)
    at_least(seen.growth("diskstats", "sda")[READS], 2 * (new - old))
    at_least(seen.busy(), 0.97)
    seen.finds(("errors", "sda"),
               also_true=(CPU_SATURATED, ("errors", "kernel")))
    seen.also_finds(CPU_SATURATED)


@scenario(needs="VETH INET NET_SCH_NETEM")
def packets_lost_by_a_qdisc(guest):
    seen = stage(guest, """
        veth_pair
        lossy_link veth0 10
        team server sink=1 +device:veth1 +listen:8 accept:drain
        team client sender=1 +sleep:100 +device:veth0 \\
            stream:10.9.0.2:8000 sleep:10""")
    at_least(seen.tcp_rate("RetransSegs"), 5)
    at_least(seen.rate("dev", "veth1", RECEIVED), 50)
    seen.finds(("network", "veth0"), also_true=(("network", "tcp"),))


@scenario(needs="VETH INET")
def packets_lost_to_a_smaller_mtu(guest):
    seen = stage(guest, """
        veth_pair
        ip link set veth1 mtu 1000
        team server sink=1 +device:veth1 collect:10
        team client \\
            small=1 +sleep:100 +device:veth0 datagram:10.9.0.2:200 sleep:5 \\
            large=1 +sleep:100 +device:veth0 datagram:10.9.0.2:1400 sleep:40
        """)
    at_least(seen.rate("dev", "veth0", SEND_DROPS), 15)
    at_least(seen.rate("dev", "veth1", RECEIVED), 100)
    # Each end counts the same drop.
    seen.finds(("network", "veth0"), ("network", "veth1"))


@scenario(needs="INET")
def listen_queue_overflows(guest):
    seen = stage(guest, """
        ip link set lo up
        team server acceptor=1 +listen:4 accept:close sleep:100
        team client caller=1 +sleep:100 dial:127.0.0.1 sleep:20""")
    at_least(seen.tcp_rate("ListenOverflows"), 10)
    seen.finds(("network", "tcp"))


@scenario()
def descriptors_about_to_run_out(guest):
    seen = stage(guest, """
        ulimit -n 1024
        team proxy handler=1 +leak:975 sleep:1000 leak:1 spin:1
        pid=$!
        sleep 1
        ls /proc/$pid/fd >descriptors
        grep 'open files' /proc/$pid/limits >limit""")
    equal(seen.out.text("limit").split()[3], "1024")
    at_least(len(seen.out.text("descriptors").split()), 975)
    seen.finds(("limit", "proxy"))


def nearly_full_with_no_queue(guest):
    cpus = range(guest.machine.cpus)
    seen = stage(guest, "team solver " + " ".join(
        f"worker{cpu}=1 +cpu:{cpu} spin:95 sleep:5" for cpu in cpus))
    for cpu in cpus:
        at_least(seen.busy(f"cpu{cpu}"), 0.88)
        at_most(seen.held_back("solver", f"worker{cpu}"), 0.2)
    seen.finds_nothing()
    for report in seen.reports:
        contains(json.dumps(report["notes"]).lower(), "little headroom")


@scenario()
def healthy_one_cpu_nearly_full(guest):
    nearly_full_with_no_queue(guest)


@scenario(SMP)
def healthy_two_cpus_nearly_full(guest):
    nearly_full_with_no_queue(guest)


@scenario(needs=SLOW_DISK)
def healthy_parallel_disk_always_busy(guest):
    seen = stage(guest, """
        slow_disk 10 64
        team scanner reader=1 read:/dev/nullb0:10""")
    at_least(seen.rate("diskstats", "nullb0", READS), 95)
    at_most(seen.rate("diskstats", "nullb0", READS), 101)
    seen.finds_nothing()


@scenario()
def healthy_parked_threads(guest):
    seen = stage(guest, """
        team app pool=100 take:0 spin:1 spare=100 take:1 \\
            loop=1 event:0 give:0:1 timer=1 sleep:100 notify:0
        team daemon poller=4 epoll:500 sleeper=4 sleep:1000""")
    at_most(seen.load(), 0.15)
    equal(len(seen.crew("app", "pool") + seen.crew("app", "spare")), 200)
    at_least(sum(each["rounds"] for each in seen.crew("app", "pool")), 20)
    seen.finds_nothing()
