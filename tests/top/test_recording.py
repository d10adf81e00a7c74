# SPDX-License-Identifier: GPL-2.0-only
"""On this machine, stepping through the guest's recording of lab.py."""
import json
import re
import subprocess
import unittest

import lab
from vm.host import BUILD

from .pane import Pane

TALL, LOW = "\u2587", "\u2582"


class Recording(unittest.TestCase):
    def setUp(self):
        self.pane = Pane()
        self.addCleanup(self.pane.close)
        lab.save(self.pane.directory)

    def start(self, options=""):
        self.pane.type(f"clear; satacct top --from lab.sat {options}")
        return self.pane.wait(r"(?s)window 1/.*\nq quit")

    def test_stepping(self):
        first = self.start()
        last = int(re.findall(r"window 1/(\d+)", first)[0])
        self.pane.see("This is the first window", ",")
        self.pane.see("window 3/", ".", "Right")
        self.pane.see("window 13/.* again ", ">")
        self.pane.see(f"window {last}/.* over ", ">", ">")
        self.pane.press("<", "<", "<")
        self.pane.until(first.__eq__, "first screen again")

    def test_it_finds_the_trouble_and_opens_it(self):
        self.assertIn("No findings", self.start())
        self.pane.see(r"(?s)setting-up .*\nFinding 1/", "n")
        self.pane.press("q")
        self.start("--since trouble")
        screen = self.pane.see("window 2/.* trouble ", ".")
        self.assertRegex(screen, r"\ndisk nullb0 +saturated")
        self.assertRegex(screen, rf"\n> +\d+ backup .* {TALL}{{20}} \d+% io")
        self.assertRegex(screen, rf" web .* {TALL}{{12}}{LOW}{{8}} 5\d% thr")
        self.assertIn(r"..\x1b[2J", screen)
        self.pane.see(r"(?s)Why backup .*reads from nullb0", "w")
        self.pane.see(r"(?s)window 3/.*Why backup", ".")
        self.pane.see(r"(?s)nullb0 read.*\n  service .* 10\.0 ms", "h")
        self.pane.see(r"by throttled time\n.*\n> +\d+ web ", "q", "s", "s",
                      "s")

    def test_its_figures_are_those_of_offcpu(self):
        span = "--since trouble --until over"
        reports = subprocess.check_output(
            [BUILD / "satacct", *f"offcpu --from lab.sat {span} --by process "
             "--json 10ms 2".split()], cwd=self.pane.directory).splitlines()
        self.start(span)
        # The first window is whatever the mark left of a second.
        screen = self.pane.see("window 2/", ".")
        rows = json.loads(reports[1])["rows"][:6]
        self.assertEqual({row["comm"] for row in rows},
                         {"backup", "db", "web"})
        for row in rows:
            (shown, unit), = re.findall(
                rf" {row['pid']} {row['comm']} +\S+ \w+ +([\d.]+) (m?s) ",
                screen)
            exact = row["stalled_ns"] / (1e6 if unit == "ms" else 1e9)
            half_a_digit = 0.5 / 10 ** len(shown.partition(".")[2])
            self.assertAlmostEqual(float(shown), exact, delta=half_a_digit)

    def test_it_plays_to_the_end(self):
        self.start("--since over 0.1")
        self.assertRegex(self.pane.see("This is the last window", "Space"),
                         r"window (\d+)/\1 ")
