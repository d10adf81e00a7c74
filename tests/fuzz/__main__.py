# SPDX-License-Identifier: GPL-2.0-only
"""Runs libFuzzer on each parser, starting from what a guest produced."""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vm import initramfs, kernels
from vm.guest import Guest
from vm.host import BUILD
from vm.qemu import Machine

HOME = BUILD / "fuzz"
PARSERS = ("recording", "capture", "folded", "perf_map", "proc", "netlink")
FILES = " ".join(
    f"{directory}/{name}" for directory, names in {
        "/proc": "uptime stat schedstat loadavg meminfo vmstat diskstats "
        "interrupts pressure/cpu sys/fs/file-nr self/mountinfo",
        "/proc/net": "dev snmp netstat softnet_stat stat/nf_conntrack",
        "/proc/1": "stat io limits cgroup",
        "/sys/block/nullb0": "dev",
        "/sys/fs/cgroup/web": "cpu.max cpu.stat memory.current memory.max "
        "memory.events io.stat io.max pids.current pids.max",
        "/dev": "kmsg"}.items() for name in names.split())
SEEDS = f"""
    slow_disk 10 1
    make_cgroup web 20
    limit_cgroup web memory.max 64M
    limit_cgroup web pids.max 50
    limit_cgroup web io.max "$(cat /sys/block/nullb0/dev) riops=500"
    load
    team app -g $CGROUP/web worker=2 lock:0 fsync:/dev/nullb0:1 unlock:0 spin:9
    satacct record --stacks -o recording 0.2 3
    satacct flame -c /web --wakers --stack-kb 1 --format raw -o capture 0.1
    satacct flame -c /web -o folded --format folded 0.3
    cat /sys/kernel/debug/satacct/snapshot >netlink
    printf '3ef000 40 JS:*main a.js:1\\r\\n0x3ef020 0x8 inner\\n' >perf_map
    for file in {FILES}; do
        case $file in
        /dev/kmsg) echo '3,7,900,-;sda: I/O error, dev sda' ;;
        *) head -c 3000 $file 2>/dev/null || : ;;
        esac
        printf '\\f'
    done >proc
"""


def sow() -> None:
    kernel = kernels.packaged("6.1")
    with tempfile.TemporaryDirectory(prefix="satacct-") as directory:
        archive = initramfs.pack(kernel, Path(directory), ["satacct"],
                                 [BUILD / "satacct"])
        with contextlib.closing(Guest(kernel, archive, Machine())) as guest:
            out = guest.run(SEEDS)
    for parser in PARSERS:
        (HOME / parser).mkdir(parents=True, exist_ok=True)
        (HOME / parser / "seed").write_bytes(out.files[parser])


def fuzz(parser: str, seconds: int) -> bool:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as root:
        for file in FILES.split():
            Path(root + file).parent.mkdir(parents=True, exist_ok=True)
        done = subprocess.run(
            [HOME / "parsers", HOME / parser, f"-max_total_time={seconds}",
             "-max_len=65536", "-timeout=30", "-close_fd_mask=2",
             f"-artifact_prefix={HOME / parser}-"],
            env={**os.environ, "FUZZ_PARSER": parser, "FUZZ_ROOT": root,
                 "FUZZ_FILES": FILES, "UBSAN_OPTIONS": "print_stacktrace=1"},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            errors="replace", check=False)
    if done.returncode:
        said = [line for line in done.stdout.splitlines()
                if not re.match(r"#\d|INFO", line)]
        print(f"FAIL {parser}", *said[:40], *said[-2:], sep="\n", flush=True)
    else:
        runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stdout)[0]
        print(f"ok   {parser}: {int(runs):,} inputs reached {int(edges):,} "
              f"edges in {seconds} s", flush=True)
    return not done.returncode


def main() -> int:
    parser = argparse.ArgumentParser("fuzz", description=__doc__)
    parser.add_argument("parsers", nargs="*", default=PARSERS,
                        help=", ".join(PARSERS))
    parser.add_argument("--seconds", type=int, default=600)
    options = parser.parse_args()
    if unknown := set(options.parsers) - set(PARSERS):
        parser.error(f"there is no parser {unknown.pop()}")
    if not all((HOME / name / "seed").exists() for name in PARSERS):
        sow()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda name: fuzz(name, options.seconds),
                               options.parsers))
    print(f"{sum(passed)} passed, {len(passed) - sum(passed)} failed")
    return 0 if all(passed) else 1


sys.exit(main())
