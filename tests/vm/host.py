# SPDX-License-Identifier: GPL-2.0-only
"""Where things live on the host, and how the harness runs its programs."""

import contextlib
import fcntl
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SATACCT_BUILD") or SOURCE / "build").resolve()
CACHE = Path(os.environ.get("SATACCT_CACHE")
             or Path.home() / ".cache/satacct").resolve()

# A calling make's options would leak into Kbuild, and kmod lives in sbin.
_ENVIRONMENT = {
    **{name: value for name, value in os.environ.items()
       if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")},
    "PATH": os.environ.get("PATH", "/usr/bin") + ":/usr/sbin:/sbin",
    "LC_ALL": "C",
}


class SetupError(Exception):
    """Something could not be fetched or built, so nothing was tested."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path | None = None,
        stdin: str = "") -> str:
    """Returns a command's output; a failure raises, with all that it said."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, cwd=cwd, env=_ENVIRONMENT, input=stdin,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              errors="replace", timeout=7200, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SetupError(f"{words[0]}: {error}") from error
    if done.returncode:
        raise SetupError(f"{shlex.join(words)}\n{done.stdout}")
    return done.stdout


@contextlib.contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Keeps other runs of the harness out of a directory."""
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / ".lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
