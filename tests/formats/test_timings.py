# SPDX-License-Identifier: GPL-2.0-only
"""diff on saved results of time, in the forms that people save them in."""
import json
from unittest import TestCase

from .samples import BUILD, SERVER, diff, run, try_diff

STATES = ("run runq throttled io memory lock net pipe poll sleep child "
          "stopped idle other").split()
BOM = b"\xef\xbb\xbf"


def result(io_ms, name="cc1", **more):
    """A run of make, whose one child ran for a second and waited for I/O."""
    def row(comm, **times):
        return {"pid": io_ms, "comm": comm, "ns": {
            state: times.get(state, 0) * 10**6 for state in STATES}}
    return {"schema": 1, "time": "2026-03-04T05:06:07.000Z", "lost": {},
            "not_measured": {}, "elapsed_ns": (1000 + io_ms) * 10**6,
            "exit_status": 0, "rows": [row("make", child=1000 + io_ms),
                                       row(name, run=1000, io=io_ms)], **more}


def saved(*results):
    return b"".join(json.dumps(each, separators=(",", ":")).encode() + b"\n"
                    for each in results)


FAST = [result(ms) for ms in (90, 100, 110, 100)]
SLOW = [result(ms) for ms in (790, 800, 810)]


def compared(before, after):
    return json.loads(diff(before, after, "--json"))


class Timings(TestCase):
    def test_a_change(self):
        found = compared(saved(*FAST), saved(*SLOW))
        rows = {(row["name"], row["figure"]): row for row in found["rows"]}
        self.assertEqual((found["verdict"], found["time"], found["before"]), (
            "changed", "2026-03-04T05:06:07.000Z",
            {"name": "old", "runs": 4, "length_ns": 4400 * 10**6}))
        for key, before, after, verdict in [
                (("all", "elapsed"), 1100, 1800, "changed"),
                (("cc1", "io"), 100, 800, "changed"),
                (("cc1", "run"), 1000, 1000, "within")]:
            self.assertEqual(
                [rows[key][part] for part in ("before", "after", "verdict")],
                [before * 10**6, after * 10**6, verdict])
        text = diff(saved(*FAST), saved(*SLOW)).decode()
        self.assertRegex(text,
                         r"io +100 ms +800 ms +\+700 ms +8\.0x .* changed")
        self.assertIn("ledger: cc1, io from 100 ms to 800 ms.", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_no_change_and_too_few_runs(self):
        noisy = saved(result(60), result(130), result(125))
        self.assertEqual(compared(saved(*FAST), noisy)["verdict"], "within")
        once = compared(saved(FAST[0]), saved(SLOW[0]))
        self.assertEqual((once["verdict"], once["rows"][0]["change"],
                          once["rows"][0]["variation"]),
                         ("unknown", 700 * 10**6, None))
        self.assertIn("too few runs", once["summary"][1])

    def test_forms(self):
        clean = saved(*FAST)
        pretty = "\n".join(json.dumps(each, indent=2, sort_keys=True)
                           for each in FAST).encode()
        expected = compared(clean, saved(*SLOW))
        for form in (clean.replace(b"\n", b"\r\n"), clean.replace(b"\n", b""),
                     clean.replace(b"\n", b"\r"), pretty,
                     b"\n \n" + clean.replace(b"\n", b"\n\n"),
                     b"".join(BOM + saved(each) for each in FAST),
                     BOM + pretty.replace(b"\n", b"\r\n"),
                     json.dumps(FAST).encode(),
                     json.dumps(FAST, indent="\t").encode()):
            with self.subTest(form[:20]):
                self.assertEqual(compared(form, saved(*SLOW)), expected)

    def test_among_the_commands_own_output(self):
        noise = b'[ 50%] Building\n{"level":"info"}\n{not json\nno newline'
        found = compared(b"".join(noise + saved(each) for each in FAST),
                         saved(*SLOW))
        self.assertEqual(found["rows"],
                         compared(saved(*FAST), saved(*SLOW))["rows"])
        self.assertIn("16 lines of other text", found["notes"][0])

    def test_large_results_through_a_pipe(self):
        crowd = result(100, rows=FAST[1]["rows"] * 5000)
        found = json.loads(run(
            "bash", "-c", '"$0" diff --json - <(echo "$1")', BUILD / "satacct",
            saved(*SLOW).decode(), stdin=saved(crowd)))
        self.assertIn(5000 * 10**9, [row["before"] for row in found["rows"]])

    def test_remarks_and_names(self):
        odd = result(5, "\x1b[2J", exit_status=2, lost={"exited_rows": 7},
                     not_measured={"throttle": "no CFS quotas"})
        odd["rows"][1]["ns"]["throttled"] = None
        text = diff(saved(*FAST), saved(odd)).decode()
        for part in (r"\x1b[2J", "exited_rows 7", "1 run with an exit status",
                     "throttle: in AFTER only, no CFS quotas"):
            self.assertIn(part, text)

    def test_refusals(self):
        good = saved(*FAST)
        cases: list[tuple[bytes, list[str], int, bytes]] = [
            (b"1.10 s: 1.00 run\nPID  COMMAND  WHERE THE TIME WENT\n", [], 1,
             b"save a result with 'satacct time --json -o FILE"),
            (b'{"schema":1,"rows":[]}\n', [], 1, b"no result of time"),
            (good[:-9], [], 1, b"old:4: this result is cut short"),
            (good[:200] + b"\n" + good, [], 1, b"old:1: this result is cut"),
            (saved(result(1, schema=2)), [], 1, b"newer satacct"),
            (saved(result(1, elapsed_ns=-1)), [], 1, b"its elapsed_ns"),
            (saved(result(1, rows=[7])), [], 1, b"row without its times"),
            (good.decode().encode("utf-16"), [], 1, b"save it as UTF-8"),
            (SERVER, [], 1, b"but new is a result of time"),
            (good, ["-o", "out.svg"], 2, b"have no stacks"),
            (good, ["--since", "-1m"], 2, b"old is no recording"),
            (good, ["--json", "-o", "old"], 2, b"to another")]
        for before, options, status, cause in cases:
            with self.subTest(cause):
                done = try_diff(before, good, *options)
                self.assertEqual((done.returncode, done.stdout), (status, b""))
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stderr.count(b"\n"), 1)
