# SPDX-License-Identifier: GPL-2.0-only
"""Builds stripped-down kernels from Debian's linux-source, with configs/."""

import os
import re
from pathlib import Path

from . import debian
from .host import SOURCE, SetupError, locked, say

TOOLS = ("linux-source-6.1", "bc", "bison", "flex", "gzip", "kmod",
         "libc6-dev", "libelf-dev", "tar", "xz-utils")
_BUILD = """
cd /usr/src
if [ ! -e unpacked ]; then
    tar -xf linux-source-6.1.tar.xz --no-same-owner
    touch unpacked
fi
make="make -s -j$2 -C linux-source-6.1 O=/usr/src/$1"
$make KCONFIG_ALLCONFIG=/src/wanted allnoconfig
$make bzImage modules
"""


def build(root: Path, name: str) -> Path:
    """Returns the build tree, which is made once for each configuration."""
    wanted = "".join((SOURCE / f"tests/vm/configs/{part}.config").read_text()
                     for part in ("base", name))
    tree = root / "usr/src" / name
    stamp = tree / "built"
    with locked(root / "usr/src"):
        if not (stamp.exists() and stamp.read_text() == wanted):
            say(f"Building the {name} kernel, which takes some minutes")
            tree.mkdir(exist_ok=True)
            (tree / "wanted").write_text(wanted)
            debian.run_inside(root, tree, "sh", "-ec", _BUILD, "build", name,
                              str(os.cpu_count()))
            got = (tree / ".config").read_text()
            for option in re.findall(r"^CONFIG_\w+=.*", wanted, re.M):
                if option not in got:
                    raise SetupError(f"the {name} kernel lacks {option}")
            stamp.write_text(wanted)
    return tree
