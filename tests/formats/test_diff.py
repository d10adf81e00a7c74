# SPDX-License-Identifier: GPL-2.0-only
"""The diff command: what it compares, and what it refuses."""
from unittest import TestCase

from .samples import BUILD, SERVER, SERVER_LATER, diff, run, try_diff


class Diff(TestCase):
    def test_shares_by_default(self):
        text = diff(SERVER, SERVER_LATER).decode()
        self.assertRegex(text, r"(?s)-30.00 pt +30.0% +gone  io .*"
                         r"\+20.00 pt +10.0% +30.0%  run .*"
                         r"\+10.00 pt +new +10.0%  run .*state no unit")
        self.assertNotIn("memcpy", text)

    def test_totals(self):
        self.assertEqual(diff(b"a 1\nb 0.25\n", b"c 7\na 3\n", "--compare",
                              "totals", "--format", "folded"),
                         b"a 1 3\nb 0.25 0\nc 0 7\n")

    def test_folded_says_that_it_scaled(self):
        done = try_diff(b"a 1\nb 3\n", b"a 8\n", "--format", "folded")
        self.assertEqual(done.stdout, b"a 2 8\nb 6 0\n")
        self.assertIn(b"shares", done.stderr)

    def test_pipes(self):
        self.assertIn(b"No stack differs.", run(
            "bash", "-c", '"$0" diff - <(echo "a;b 5")', BUILD / "satacct",
            stdin=b"a;b 7"))

    def test_refusals(self):
        cases: list[tuple[bytes, list[str], int, bytes]] = [
            (b"a 1\n\nb x\n", [], 1, b"old:3: the line ends in 'x'"),
            (b"", [], 1, b"old holds no stack"),
            (b"\x89PNG\r\n", [], 1, b"old"),
            (SERVER, ["-o", "old", "--format", "svg"], 2, b"to another"),
            (SERVER, ["-o", "out.png"], 2, b"tells no format"),
            (SERVER, ["-o", "out.pb.gz"], 2, b"-diff_base"),
            (SERVER, ["--format", "raw"], 2, b"not 'raw'"),
            (SERVER, ["--compare", "x"], 2, b"shares|totals"),
            (SERVER, ["third"], 2, b"two files")]
        for before, options, status, cause in cases:
            with self.subTest(cause):
                done = try_diff(before, SERVER, *options)
                self.assertEqual((done.returncode, done.stdout), (status, b""))
                self.assertIn(cause, done.stderr)
