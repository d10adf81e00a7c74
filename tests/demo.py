# SPDX-License-Identifier: GPL-2.0-only
"""Boots a guest with three troubles, and shows what satacct says of it."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

from vm import initramfs, kernels
from vm.guest import Guest
from vm.host import BUILD, SetupError, say
from vm.qemu import GuestLost, Machine

STORY = """\
In this guest, three things are wrong at once:
  web      wants a whole CPU, in a cgroup that may use 20% of one
  db       is four processes reading from a disk that serves one at a time
  billing  is three processes that share one lock"""

SCRIPT = """
set -e
show() { printf '\\n# %s\\n' "$*"; "$@"; }
dmesg -n 1
slow_disk 10 1
make_cgroup web 20
satacct load /satacct.ko >/dev/null
work steps -n web -g $CGROUP/web spin:600000 &
work steps -n db -j 4 -t 600000 read:/dev/nullb0:1 spin:1 &
work steps -n billing -j 3 -t 600000 hold:20 spin:1 &
sleep 1
show satacct
show satacct disk
show satacct time -- dd if=/dev/nullb0 of=/dev/null count=40 iflag=direct \\
    status=none
"""


def main() -> int:
    kernel = kernels.packaged("6.1")
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    with tempfile.TemporaryDirectory(prefix="satacct-") as directory:
        say(f"Building the module for Linux {kernel.release}, and booting "
            "that under QEMU\n")
        archive = initramfs.pack(kernel, Path(directory), ["satacct"],
                                 [BUILD / "satacct"])
        with contextlib.closing(Guest(kernel, archive,
                                      Machine(shift=0))) as guest:
            print(STORY)
            output = guest.execute(
                ("" if colour else "export NO_COLOR=1") + SCRIPT,
                echo=lambda line: print(line, flush=True))
    complaints = output.kernel_complaints()
    for complaint in complaints:
        say(f"kernel: {complaint}")
    return output.status or len(complaints)


try:
    sys.exit(main())
except (SetupError, GuestLost) as error:
    sys.exit(f"demo: {error}")
