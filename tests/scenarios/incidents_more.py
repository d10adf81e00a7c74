# SPDX-License-Identifier: GPL-2.0-only
"""Less usual troubles, and several at once: the rules must be general."""

import dataclasses
import re

from vm.scenario import scenario

from .checks import at_least, at_most, equal
from .incidents import (CPU_SATURATED, GROUPS, LIGHT_SERVICE, QUOTA, READS,
                        SCSI_DISK, SLOW_DISK, light_service_waits)
from .staging import stage

WRITES = 4  # a column of /proc/diskstats


@scenario(needs=GROUPS)
def service_behind_a_fork_storm(guest):
    seen = stage(guest, LIGHT_SERVICE + """
    make_cgroup build
    team make -g $CGROUP/build job=4 fork:spin:10""")
    light_service_waits(seen)
    at_least(seen.rate("stat", "processes"), 50)
    seen.finds(("noisy-neighbour", "/build"), also_true=(CPU_SATURATED,))


@scenario(needs=SLOW_DISK)
def disk_queue_of_writeback(guest):
    seen = stage(guest, """
        slow_disk 10 1
        sysctl -qw vm.dirty_background_bytes=$((2 << 20)) \\
            vm.dirty_bytes=$((8 << 20))
        team db query=1 read:/dev/nullb0:1 sleep:50
        team copier writer=1 append:/dev/nullb0:64""")
    at_least(seen.rate("diskstats", "nullb0", WRITES), 50)
    at_least(seen.threads("copier", "writer", "append")
             - seen.threads("copier", "writer", "append", "cpu_ns"), 0.5)
    seen.finds(("disk-saturated", "nullb0"), naming=("writeback",))


@scenario(needs="CGROUP_PIDS", since=(5, 0))
def cgroup_at_its_limit_of_pids(guest):
    seen = stage(guest, """
        make_cgroup jobs
        limit_cgroup jobs pids.max 20
        team runner -g $CGROUP/jobs \\
            slot=12 +sleep:100 fork:sleep:900 sleep:200""",
                 "$CGROUP/jobs/pids.events")
    at_least(seen.rate("pids.events", "max"), 10)
    seen.finds(("limit", "/jobs"), ("errors", "/jobs"))


@scenario(needs=f"{SCSI_DISK} EXT4_FS")
def file_system_is_full(guest):
    seen = stage(guest, """
        scsi_disk
        file_system /dev/sda 4096
        team logger writer=1 +append:/mnt/log:1024 append:/mnt/log:1 sleep:50
        sleep 1
        sync
        stat -f -c %a /mnt >free""")
    at_most(seen.out.number("free"), 2)
    seen.finds(("limit", "/mnt"))


@scenario(needs="MEMCG", since=(5, 0))
def processes_killed_for_memory(guest):
    seen = stage(guest, """
        make_cgroup jobs
        limit_cgroup jobs memory.max 8M
        team runner -g $CGROUP/jobs slot=1 sleep:700 fork:touch:16384""",
                 "$CGROUP/jobs/memory.events", expect_log=(".",))
    # Each kill comes with a backtrace. Nothing else may be in the log.
    rest = re.sub(rb"invoked oom-killer.*?Killed", b"Killed",
                  seen.out.files[".log"], flags=re.S)
    equal(dataclasses.replace(seen.out, files={**seen.out.files, ".log": rest})
          .kernel_complaints(("Killed process",)), [])
    at_least(seen.rate("memory.events", "oom_kill"), 0.8)
    seen.finds(("errors", "/jobs"),
               also_true=(("memory-pressure", "/jobs"), ("errors", "memory"),
                          ("errors", "kernel")))


@scenario(needs=f"{QUOTA} {SLOW_DISK}")
def quota_and_disk_queue_at_once(guest):
    seen = stage(guest, """
        slow_disk 10 1
        make_cgroup web 20
        team api -g $CGROUP/web worker=1 spin:5
        team scanner reader=8 read:/dev/nullb0:1""", "$CGROUP/web/cpu.stat")
    at_least(seen.rate("cpu.stat", "nr_throttled"), 9)
    # Seven threads queue for the disk, and less than one for the quota.
    seen.finds(("disk-saturated", "nullb0"), naming=("scanner",),
               also_true=(("throttled", "/web"),))
    seen.also_finds(("throttled", "/web"))


@scenario(needs=SLOW_DISK)
def mutex_held_by_a_victim_of_a_disk_queue(guest):
    seen = stage(guest, """
        slow_disk 10 1
        team scanner reader=8 read:/dev/nullb0:1
        team db worker=12 lock:0 fsync:/dev/nullb0:1 unlock:0 sleep:5""")
    at_least(seen.threads("db", "worker", "lock"), 8)
    # More threads wait for the lock, but the disk's queue is the cause.
    seen.finds(("disk-saturated", "nullb0"), naming=("scanner",),
               also_true=(("lock-contention", "db"),))


@scenario(needs=QUOTA)
def mutex_held_by_a_throttled_thread(guest):
    seen = stage(guest, """
        make_cgroup web 20
        team api -g $CGROUP/web worker=6 lock:0 spin:5 unlock:0 sleep:1""",
                 "$CGROUP/web/cpu.stat")
    at_least(seen.rate("cpu.stat", "nr_throttled"), 9)
    at_least(seen.threads("api", "worker", "lock"), 2)
    seen.finds(("throttled", "/web"), also_true=(("lock-contention", "api"),))


@scenario(needs=QUOTA)
def healthy_service_within_its_quota(guest):
    seen = stage(guest, """
        make_cgroup web 60
        team api -g $CGROUP/web pool=8 take:0 lock:0 spin:1 unlock:0 spin:3 \\
            acceptor=1 every:15 give:0:1""", "$CGROUP/web/cpu.stat")
    equal(seen.growth("cpu.stat", "nr_throttled"), [0])
    at_least(seen.running("api", "pool"), 0.25)
    seen.finds_nothing()


@scenario(needs=QUOTA)
def throttled_far_below_the_quota(guest):
    seen = stage(guest, """
        make_cgroup web 20
        team api -g $CGROUP/web worker=4 every:1000 spin:15""",
                 "$CGROUP/web/cpu.stat")
    at_most(seen.running("api", "worker"), 0.1)
    at_least(seen.rate("cpu.stat", "nr_throttled"), 1)
    seen.finds(("throttled", "/web"), naming=("far less than its quota",))


@scenario(needs=f"{SLOW_DISK} BLK_DEV_THROTTLING", since=(5, 0))
def cgroup_at_its_io_limit(guest):
    seen = stage(guest, """
        slow_disk 1 64
        make_cgroup backup
        limit_cgroup backup io.max "$(cat /sys/block/nullb0/dev) riops=50"
        team copier -g $CGROUP/backup reader=2 read:/dev/nullb0:1""")
    at_most(seen.rate("diskstats", "nullb0", READS), 60)
    seen.finds(("throttled", "/backup"), naming=("I/O limit on nullb0",))


@scenario(needs="INET")
def datagrams_overflow_a_slow_reader(guest):
    seen = stage(guest, """
        ip link set lo up
        team server sink=1 collect:1 sleep:200
        team client sender=1 +sleep:100 datagram:127.0.0.1:1400 sleep:3""")
    at_least(seen.threads("server", "sink", "sleep"), 0.9)
    seen.finds(("network", "udp"))


@scenario(needs=f"{SCSI_DISK} SWAP MEMCG", since=(5, 0))
def cgroup_swaps(guest):
    seen = stage(guest, """
        scsi_disk
        mkswap /dev/sda >/dev/null
        swapon /dev/sda
        make_cgroup cache
        limit_cgroup cache memory.max 4M
        team store -g $CGROUP/cache worker=1 fork:touch:12288""")
    at_least(seen.rate("vmstat", "pswpout"), 100)
    seen.finds(("memory-pressure", "/cache"),
               also_true=(("disk-saturated", "sda"), CPU_SATURATED))
