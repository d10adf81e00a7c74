# SPDX-License-Identifier: GPL-2.0-only
"""Made-up profiles as folded stacks, and the programs that draw them."""
import os
import random
import subprocess
import tempfile
from pathlib import Path

BUILD = Path(os.environ.get("SATACCT_BUILD", "build")).resolve()

# 10 s: 4 of run, 3 of io, 1 of lock and 2 of poll.
SERVER = b"""\
db;main;commit;fsync;vfs_fsync_[k];[io] 3000000
db;main;query;parse 1000000
db;main;query;sort;sort;memcpy 2000000
db;main;query;[lock] 1000000
web;main;reply;memcpy 1000000
web;main;epoll_wait;[poll] 2000000
"""
# 5 s: the commit is gone, and a cache is new.
SERVER_LATER = b"""\
db;main;cache 500000
db;main;query;parse 1500000
db;main;query;sort;sort;memcpy 1000000
db;main;query;[lock] 500000
web;main;reply;memcpy 500000
web;main;epoll_wait;[poll] 1000000
"""

# Each name, and how a page, a picture or pprof shows it.
HOSTILE_NAMES = {
    b"a;b": "a;b",
    b"vector<T&>::at": "vector<T&>::at",
    b"say \"hi\" 'x' \\": "say \"hi\" 'x' \\",
    b"</script><img src=x>": "</script><img src=x>",
    b"<!--<script>]]>&amp;@@": "<!--<script>]]>&amp;@@",
    b"two\r\nlines": r"two\x0d\x0alines",
    b"\x1b[2Jred": r"\x1b[2Jred",
    b"bad\xff\xc3": r"bad\xff\xc3",
    "\u2028\uffff\u202e".encode(): r"\xe2\x80\xa8\xef\xbf\xbf\xe2\x80\xae",
    "größe_関数".encode(): "größe_関数",
    b"worker 12": "worker 12",
    b"#main": "#main",
    b"__proto__": "__proto__",
}
HOSTILE_TITLE = "</title></script><b>&\"\x1b"
HOSTILE_TITLE_SHOWN = "</title></script><b>&\"\\x1b"


def _escaped(name: bytes) -> bytes:
    return b"".join(b"\\x%02x" % byte for byte in name)


# One second for each name, as both the thread and its only function.
HOSTILE = b"".join(b"%s;%s 1000000\n" % (_escaped(name), _escaped(name))
                   for name in HOSTILE_NAMES)


def crowd(count: int) -> bytes:
    """That many distinct stacks, 10 to 40 frames deep, of 1 ms each."""
    chance = random.Random(1)
    lines = []
    for number in range(count):
        frames = [f"fn_{level}_{int(chance.expovariate(2.5))}"
                  for level in range(chance.randrange(8, 38))]
        lines.append(f"thread_{number % 8};{';'.join(frames)};leaf_{number}"
                     f"{chance.choice(['', ';[io]', ';[runq]'])} 1000\n")
    return "".join(lines).encode()


def run(*command: str | Path, stdin: bytes = b"") -> bytes:
    done = subprocess.run(command, input=stdin, capture_output=True,
                          timeout=600)
    if done.returncode:
        raise AssertionError(f"{command[0]} failed: {done.stderr!r}")
    return done.stdout


def draw(form: str, folded: bytes, title: str = "A profile",
         *notices: str) -> bytes:
    return run(BUILD / "draw", form, title, *notices, stdin=folded)


def try_diff(before: bytes, after: bytes,
             *options: str) -> subprocess.CompletedProcess[bytes]:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "old").write_bytes(before)
        Path(directory, "new").write_bytes(after)
        done = subprocess.run(
            [str(BUILD / "satacct"), "diff", "old", "new", *options],
            cwd=directory, capture_output=True, timeout=600)
        assert Path(directory, "old").read_bytes() == before
        return done


def diff(before: bytes, after: bytes, *options: str) -> bytes:
    done = try_diff(before, after, *options)
    assert not done.returncode, done.stderr
    return done.stdout
