# SPDX-License-Identifier: GPL-2.0-only
"""A shell in a tmux server of its own."""
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from vm.host import BUILD

# Only for hangs, so a busy host fits easily.
TIMEOUT = 60.0
PROMPT = "ready$"


class Pane:
    def __init__(self, width: int = 80, height: int = 24) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="satacct-")
        self.directory = Path(self._directory.name)
        self.tmux("new-session", "-d", "-x", str(width), "-y", str(height),
                  "-c", str(self.directory), "env", "-i", f"PS1={PROMPT} ",
                  f"PATH={BUILD}:{os.environ['PATH']}", "TZ=UTC", "HISTFILE=",
                  "TERM=tmux-256color", "LANG=C.UTF-8", "bash", "--norc",
                  "--noediting", ";", "set", "status", "off")
        self.wait(re.escape(PROMPT))

    def close(self) -> None:
        self.tmux("kill-server")
        self._directory.cleanup()

    def tmux(self, *arguments: str) -> str:
        return subprocess.run(
            ["tmux", "-u", "-f", "/dev/null", "-S", self.directory / "socket",
             *arguments], check=True, stdout=subprocess.PIPE,
            encoding="utf-8", timeout=TIMEOUT).stdout

    def ask(self, variables: str) -> str:
        return self.tmux("display-message", "-p", variables).strip()

    def screen(self, attributes: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e"] * attributes))

    def press(self, *keys: str) -> None:
        """By tmux's names for them: q, Down, Escape, C-z."""
        self.tmux("send-keys", *keys)

    def type(self, line: str) -> None:
        self.tmux("send-keys", "-l", line + "\r")

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def until(self, holds: Callable[[str], object], what: str) -> str:
        """The first screen that it holds for, once that is wholly drawn."""
        deadline, before = time.monotonic() + TIMEOUT, None
        while (screen := self.screen()) != before or not holds(screen):
            assert time.monotonic() < deadline, f"no {what} in:\n{screen}"
            before = screen
            time.sleep(0.03)
        return screen

    def wait(self, pattern: str) -> str:
        return self.until(re.compile(pattern, re.M).search, repr(pattern))

    def see(self, pattern: str, *keys: str) -> str:
        """Presses the keys, and waits for what they should bring."""
        self.press(*keys)
        return self.wait(pattern)

    def status(self) -> int:
        """Waits for the shell's prompt, and asks how the last command did."""
        self.wait(re.escape(PROMPT) + r"\s*\Z")
        self.type("echo status $?")
        found = re.findall(r"^status (\d+)$",
                           self.wait(r"^status \d+\n.*\s*\Z"), re.M)
        return int(found[-1])
