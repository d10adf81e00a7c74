# SPDX-License-Identifier: GPL-2.0-only
"""Made-up captures, and ways to fetch and read an exposition."""

import http.client
import re
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from vm import debian
from vm.host import BUILD, CACHE, SOURCE

TOOL = BUILD / "satacct"
SECOND = 10 ** 9
LOOPBACK = "127.0.0.1"
FEATURES = ("cgroups", "throttle", "block")

_HEADER = re.sub(r"/\*.*?\*/", "", (
    SOURCE / "include/satacct/netlink.h").read_text(), flags=re.S)
_NUMBERS = {name: number for body in re.findall(r"enum \w+ {(.*?)}", _HEADER,
                                                re.S)
            for number, name in enumerate(re.findall(r"SATACCT_(\w+)", body))}


def _attribute(name, payload):
    return (struct.pack("=HH", 4 + len(payload), _NUMBERS[name]) + payload
            + bytes(-len(payload) % 4))


def _record(kind, **members):
    return _attribute(f"REC_{kind}", b"".join(
        _attribute(f"A_{name}", value + b"\0" if isinstance(value, bytes) else
                   struct.pack(f"={len(value)}Q", *value)
                   if isinstance(value, list) else struct.pack("=Q", value))
        for name, value in members.items()))


def ledger_key(cgroup, state="run"):
    return ("satacct_cgroup_thread_seconds_total"
            f'{{cgroup="{cgroup}",state="{state}"}}')


def parse(text):
    """Series to value. One that comes twice is an error."""
    lines = [line.rsplit(" ", 1) for line in text.decode().split("\n")
             if line and not line.startswith("#")]
    series = {name: float(value) for name, value in lines}
    assert len(series) == len(lines), "a series comes twice"
    return series


def program(name, package="prometheus"):
    return debian.programs(CACHE / package, "bookworm", package) / name


def lint(text):
    """What promtool has against an exposition."""
    done = subprocess.run([program("promtool"), "check", "metrics"],
                          input=text, capture_output=True, check=False)
    return done.returncode, (done.stdout + done.stderr).decode()


def get(port, path="/metrics", headers=None, method="GET"):
    client = http.client.HTTPConnection(LOOPBACK, port, timeout=30)
    try:
        client.request(method, path, headers=headers or {})
        reply = client.getresponse()
        return reply.status, reply.headers, reply.read()
    finally:
        client.close()


def until(condition, seconds=60):
    """The first true result. The limit is only for hangs."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


class CaptureTest(unittest.TestCase):
    """Has a directory to work in, with a capture for --sysroot."""

    def setUp(self):
        self.here = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.snapshot = self.here / "root/sys/kernel/debug/satacct/snapshot"
        self.snapshot.parent.mkdir(parents=True)
        self.capture({3: (b"/", 1)})

    def capture(self, cgroups, disks=()):
        """`cgroups` maps an id to a path and the seconds that it has run."""
        records = [_record("STATUS", VERSION=b"1", INSTANCE=1, TIME_NS=SECOND)]
        records += [_record("FEATURE", NAME=name.encode())
                    for name in FEATURES]
        records += [_record("CGROUP", ID=number, NAME=path,
                            LEDGER=[seconds * SECOND] + [0] * 13)
                    for number, (path, seconds) in cgroups.items()]
        for number, name in enumerate(disks):
            records += [_record("DISK", ID=number, NAME=name),
                        _record("DISK_OP", ID=number, OP=0, BYTES=512)]
        draft = self.here / "root/draft"
        draft.write_bytes(b"".join(records) + _record("END"))
        draft.rename(self.snapshot)

    def words(self, command, *arguments):
        return [TOOL, command, "--sysroot", self.here / "root", *arguments]

    def run_tool(self, command, *arguments, **options):
        return subprocess.run(self.words(command, *arguments), cwd=self.here,
                              capture_output=True, timeout=60, check=False,
                              **options)

    def start_tool(self, command, *arguments, **options):
        process = self.enterContext(subprocess.Popen(
            self.words(command, *arguments), cwd=self.here,
            stderr=subprocess.PIPE, **options))
        self.addCleanup(process.kill)
        return process

    def assert_refused(self, done, status, part):
        self.assertEqual((done.returncode, done.stdout), (status, b""))
        self.assertEqual(done.stderr.count(b"\n"), 1, done.stderr)
        self.assertIn(part, done.stderr.decode())
