# SPDX-License-Identifier: GPL-2.0-only
"""Builds what a guest runs: the module for its kernel, and the workload."""

import filecmp
import os
import shutil
from pathlib import Path

from . import debian
from .host import BUILD, SOURCE, locked, run
from .kernels import Kernel

# Each build of the module: what it adds to the make line.
VARIANTS = {
    "satacct": (),
    "satacct-faults": ("SATACCT_FAULTS=1",),
    "sparse": ("C=2", "CF=-Wsparse-error"),
}
_PASSED_ON = ("ARCH", "CC", "CROSS_COMPILE", "LD", "LLVM")


def _copy_sources(directory: Path) -> None:
    """Copies what changed, so that make rebuilds that and no more."""
    listing = directory / ".sources"
    # Leave out what a build in the checkout made, for some other kernel.
    sources = ["Kbuild"] + [
        str(path.relative_to(SOURCE))
        for top in ("module", "include") for path in (SOURCE / top).rglob("*")
        if path.is_file() and not path.name.startswith(".")
        and path.suffix != ".o" and path.name != "features.h"]
    if listing.exists():
        for gone in set(listing.read_text().splitlines()) - set(sources):
            (directory / gone).unlink(missing_ok=True)
    for name in sources:
        copy = directory / name
        if not (copy.exists() and filecmp.cmp(SOURCE / name, copy, False)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, copy)
    listing.write_text("\n".join(sources))


def module(kernel: Kernel, variant: str = "satacct") -> bytes:
    """Returns the module. On Debian's kernels any warning is an error."""
    directory = BUILD / "vm" / kernel.release / variant
    make = ("make", "-s", f"-j{os.cpu_count()}", "-C", str(kernel.headers),
            "modules", *VARIANTS[variant])
    with locked(directory):
        _copy_sources(directory)
        if kernel.root:
            debian.run_inside(kernel.root, directory, *make, "M=/src", "W=1",
                              "KCFLAGS=-Werror")
        else:
            run(*make, f"M={directory}", *(
                f"{name}={os.environ[name]}" for name in _PASSED_ON
                if os.environ.get(name)))
        return (directory / "satacct.ko").read_bytes()


def workload(kernel: Kernel) -> bytes:
    architecture = kernel.architecture
    program = BUILD / "vm" / architecture.debian / "work"
    sources = sorted((SOURCE / "tests/vm/workload").glob("*.[ch]"))
    with locked(program.parent):
        if not program.exists() or program.stat().st_mtime < max(
                source.stat().st_mtime for source in sources):
            run(architecture.compiler, "-O2", "-Wall", "-Wextra", "-Werror",
                "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-static",
                "-pthread", "-o", program,
                *(source for source in sources if source.suffix == ".c"))
        return program.read_bytes()
