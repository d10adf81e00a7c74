# SPDX-License-Identifier: GPL-2.0-only
"""Builds stripped-down kernels from Debian's linux-source, with configs/."""

import os
import re
from pathlib import Path

from . import debian
from .host import SOURCE, SetupError, locked, say

TOOLS = ("bc", "bison", "flex", "gzip", "kmod", "libc6-dev", "libelf-dev",
         "tar", "xz-utils")
_UNPACK = """
cd /usr/src
[ -e unpacked ] || tar -xf linux-source-*.tar.xz --no-same-owner
touch unpacked
"""
_BUILD = """
name=$1; shift
cd /usr/src
set -- make -s -C linux-source-*/ O=/usr/src/$name "$@"
"$@" KCONFIG_ALLCONFIG=/src/wanted allnoconfig
grep ^CONFIG_ /src/wanted | grep -vxFf /src/.config >/src/lacking || "$@"
"""


def build(root: Path, name: str, configs: tuple[str, ...],
          settings: tuple[str, ...]) -> Path:
    """Returns the build tree, which is made once for each configuration."""
    wanted = "".join(sorted(
        line for part in ("base", *configs, name) for line in re.findall(
            r"^CONFIG_.*\n", (SOURCE / f"tests/vm/configs/{part}.config")
            .read_text(), re.M)))
    tree = root / "usr/src" / name
    stamp = tree / "built"
    with locked(tree):
        if not (stamp.exists() and stamp.read_text() == wanted):
            say(f"Building the {name} kernel, which takes some minutes")
            with locked(root / "usr/src"):
                debian.run_inside(root, tree, "sh", "-ec", _UNPACK)
            (tree / "wanted").write_text(wanted)
            debian.run_inside(root, tree, "sh", "-ec", _BUILD, "build", name,
                              f"-j{os.cpu_count()}", *settings)
            if lacking := (tree / "lacking").read_text().split():
                raise SetupError(f"the {name} kernel lacks {lacking}")
            stamp.write_text(wanted)
    return tree
