# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that guests boot: Debian's by name, or one that a user built."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from . import debian
from .host import CACHE, SetupError


@dataclass(frozen=True)
class Architecture:
    debian: str
    option: str  # the Kconfig symbol that tells it
    qemu: tuple[str, ...]
    append: str
    compiler: str  # for the workload


X86_64 = Architecture(
    "amd64", "X86_64",
    ("qemu-system-x86_64", "-cpu", "qemu64,+rdtscp"),
    "console=ttyS0 tsc=reliable no_timer_check", "x86_64-linux-gnu-gcc")
ARCHITECTURES = (X86_64,)


@dataclass(frozen=True)
class Packaged:
    suite: str
    flavour: str = "amd64"
    architecture: Architecture = X86_64
    tools: tuple[str, ...] = ()  # more packages for its build root


PACKAGED = {
    "5.10": Packaged("bullseye"),
    "6.1": Packaged("bookworm", tools=("sparse",)),
    "6.12": Packaged("trixie"),
    "newest": Packaged("sid"),
}
DEFAULT = ("5.10", "6.1", "newest")


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    release: str
    image: Path
    headers: Path  # as seen from inside `root`, if there is one
    modules: Path
    options: dict[str, str]
    root: Path | None = None

    @property
    def architecture(self) -> Architecture:
        for architecture in ARCHITECTURES:
            if architecture.option in self.options:
                return architecture
        raise SetupError(f"no guest is defined for {self.release}'s CPU")

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.release)[:2]))


def _options(config: Path) -> dict[str, str]:
    return dict(re.findall(r"^CONFIG_(\w+)=(.*)", config.read_text(), re.M))


def packaged(name: str) -> Kernel:
    if name not in PACKAGED:
        raise SetupError(f"no kernel '{name}': use {', '.join(PACKAGED)}")
    entry = PACKAGED[name]
    root, release = debian.fetch(CACHE / name, entry.suite, entry.flavour,
                                 entry.architecture.debian, entry.tools)
    modules = root / "usr/lib/modules" / release
    headers = f"usr/src/linux-headers-{release}"
    image = root / f"boot/vmlinuz-{release}"
    return Kernel(name, release,
                  image if image.exists() else modules / "vmlinuz",
                  Path("/", headers), modules,
                  _options(root / headers / ".config"), root)


def user_built(tree: Path, image: Path) -> Kernel:
    """A build tree, with its modules still in it, and the image it made."""
    release_file = tree / "include/config/kernel.release"
    for needed in (image, tree / ".config", release_file):
        if not os.path.isfile(needed):
            raise SetupError(f"{needed} is missing: KDIR must be a built "
                             "kernel tree, and KERNEL_IMAGE its image")
    release = release_file.read_text().strip()
    tree = tree.resolve()
    return Kernel(f"own-{release}", release, image.resolve(), tree, tree,
                  _options(tree / ".config"))
