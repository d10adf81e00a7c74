# SPDX-License-Identifier: GPL-2.0-only
"""SVG in an XML parser, pprof in pprof and folded stacks in flamegraph.pl."""
import os
import re
import subprocess
import tempfile
from unittest import TestCase
from xml.etree import ElementTree

from . import samples
from .samples import HOSTILE, SERVER, SERVER_LATER, diff, draw, run

FLAMEGRAPH = os.environ.get(
    "FLAMEGRAPH", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
SHOWN = list(samples.HOSTILE_NAMES.values())


def boxes(svg: bytes) -> list[tuple[str, dict[str, str]]]:
    """Each frame's tooltip, and the attributes of its rectangle."""
    groups = ElementTree.fromstring(svg).findall(".//{*}g[{*}title]")
    return [(group.findtext("{*}title", ""),
             group.findall("{*}rect")[0].attrib) for group in groups]


def pprof(profile: bytes, *options: str) -> str:
    with tempfile.NamedTemporaryFile() as file:
        file.write(profile)
        file.flush()
        return run("go", "tool", "pprof", *options, file.name).decode()


def flamegraph(folded: bytes) -> dict[str, dict[str, str]]:
    # Wide, because Debian's copy shortens names in the middle of a character.
    done = subprocess.run(["perl", FLAMEGRAPH, "--width=20000"], input=folded,
                          capture_output=True, check=True)
    assert not done.stderr, done.stderr
    return dict(boxes(done.stdout))


class Svg(TestCase):
    def test_widths_follow_time(self):
        svg = draw("svg", SERVER, "A server", "Some stacks were cut.")
        found = dict(boxes(svg))
        database = found["db (7.00 s, 70.0%)"]
        web = found["web (3.00 s, 30.0%)"]
        self.assertAlmostEqual(float(database["width"]) / float(web["width"]),
                               7 / 3, delta=0.01)
        self.assertEqual(float(web["x"]), float(database["x"]) +
                         float(database["width"]) + 1)
        self.assertLess(float(found["[io] (3.00 s, 30.0%)"]["y"]),
                        float(found["fsync (3.00 s, 30.0%)"]["y"]))
        for text in (b"A server", b"Some stacks were cut.", b"poll 2.00 s"):
            self.assertIn(text, svg)

    def test_hostile_names(self):
        svg = draw("svg", HOSTILE, samples.HOSTILE_TITLE, "関" * 400)
        found = boxes(svg)
        self.assertCountEqual([title for title, _ in found],
                              [f"{name} (1.00 s, 7.7%)" for name in SHOWN * 2])
        self.assertEqual(len({box["y"] for _, box in found}), 2)
        text = "".join(ElementTree.fromstring(svg).itertext())
        self.assertIn(samples.HOSTILE_TITLE_SHOWN, text)
        self.assertIn("関" * 400, text.replace("\n", ""))

    def test_difference_shows_what_vanished(self):
        found = dict(boxes(diff(SERVER, SERVER_LATER, "--format", "svg")))
        gone = found["commit (30.0% before, 0.0% after, -30.00 pt)"]
        new = found["cache (0.0% before, 10.0% after, +10.00 pt)"]
        self.assertEqual(float(gone["width"]) + 1,
                         3 * (float(new["width"]) + 1))
        self.assertNotEqual(gone["fill"], new["fill"])

    def test_deepest_stack(self):
        self.assertEqual(len(boxes(draw("svg", b"f;" * 4095 + b"g 1"))), 4096)


class Pprof(TestCase):
    def test_times_states_and_notices(self):
        profile = draw("pprof", SERVER, "A server", "Some stacks were cut.")
        top = pprof(profile, "-top")
        self.assertIn("Duration: 5s, Total samples = 10s", top)
        self.assertRegex(top, r"3s 30.00% .* 3s 30.00%  memcpy")
        self.assertRegex(top, r"1s 10.00% .* 4s 40.00%  query")
        self.assertRegex(pprof(profile, "-traces", "-tagfocus=state=io"),
                         r"thread:  db\s+3s   vfs_fsync\s+fsync\s+commit\s+"
                         r"main\s+db\n-[-+]+\n$")
        self.assertIn("Some stacks were cut.", pprof(profile, "-comments"))

    def test_hostile_names(self):
        traces = pprof(draw("pprof", HOSTILE), "-traces")
        self.assertIn(f"Total samples = {len(SHOWN)}s", traces)
        self.assertCountEqual(re.findall(r"1s   (.*)\n +(.*)\n-", traces),
                              [(name, name) for name in SHOWN])

    def test_100000_stacks(self):
        self.assertIn("Total samples = 100s",
                      pprof(draw("pprof", samples.crowd(100000)), "-top"))


class Folded(TestCase):
    def test_flamegraph_reads_it(self):
        found = flamegraph(draw("folded", SERVER))
        self.assertIn("all (10,000,000 samples, 100%)", found)
        self.assertIn("[io] (3,000,000 samples, 30.00%)", found)

    def test_hostile_names(self):
        found = flamegraph(draw("folded", HOSTILE))
        self.assertIn(f"all ({len(SHOWN)},000,000 samples, 100%)", found)
        self.assertEqual(len(found), len(SHOWN) + 1)

    def test_flamegraph_reads_a_difference(self):
        found = flamegraph(diff(SERVER, SERVER_LATER, "--format", "folded"))
        self.assertIn("parse (1,500,000 samples, 30.00%; +20.00%)", found)
