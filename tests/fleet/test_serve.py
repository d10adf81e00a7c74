# SPDX-License-Identifier: GPL-2.0-only
"""satacct serve on this host's loopback, with a made-up capture."""

import contextlib
import gzip
import os
import random
import re
import select
import socket
import time
from pathlib import Path

from .common import LOOPBACK, CaptureTest, get, ledger_key, parse, until

SEATS = 64
REQUEST = b"GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n"
# A reply of some megabytes, which no socket's buffer takes whole.
LONG_PATHS = {number: (b"/%02000d" % number, 1) for number in range(3, 130)}


def is_closed(client):
    try:
        return bool(select.select([client], [], [], 0)[0]
                    and not client.recv(1 << 16))
    except ConnectionError:
        return True


class Serve(CaptureTest):
    def start(self, address="0"):
        self.server = self.start_tool("serve", "--listen", address)
        line = self.server.stderr.readline().decode()
        found = re.fullmatch(
            r"satacct: serving http://127\.0\.0\.1:(\d+)/metrics.*\n", line)
        assert found, line
        self.port = int(found[1])
        pid = self.server.pid
        self.child = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())

    def connect(self, source=LOOPBACK):
        client = self.enterContext(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.settimeout(30)
        client.bind((source, 0))
        client.connect((LOOPBACK, self.port))
        return client

    def scrape(self):
        status, _, body = get(self.port)
        self.assertEqual(status, 200)
        return parse(body)

    def peak_kib(self):
        status = Path(f"/proc/{self.child}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    def test_replies(self):
        self.start("127.0.0.1:0")
        _, headers, body = get(self.port, "/metrics?x=1")
        self.assertIn("version=0.0.4", headers["Content-Type"])
        self.assertEqual(parse(body)[ledger_key("/")], 1)
        _, headers, packed = get(self.port,
                                 headers={"Accept-Encoding": "gzip"})
        self.assertEqual(headers["Content-Encoding"], "gzip")
        self.assertEqual(parse(gzip.decompress(packed)).keys(),
                         parse(body).keys())
        self.assertEqual(get(self.port, "/")[0], 404)
        self.assertIn(get(self.port, method="POST")[0], (405, 501))
        client = self.connect()
        client.sendall(b"HEAD /metrics HTTP/1.0\r\n"
                       b"Connection: keep-alive\r\n\r\n")
        self.assertRegex(client.makefile("rb").read(),
                         rb"^HTTP/1.0 200 OK\r\n(.+\r\n)+\r\n\Z")

    def test_scrapes_share_a_reading(self):
        self.start()
        started, seen = time.monotonic(), set()
        for seconds in range(2, 100):
            self.capture({3: (b"/", seconds)})
            seen.add(self.scrape()[ledger_key("/")])
        self.assertLessEqual(len(seen), time.monotonic() - started + 1)
        until(lambda: self.scrape()[ledger_key("/")] == 99)

    def test_malformed_clients(self):
        self.start()
        self.scrape()
        before = self.peak_kib()
        noise, endless = random.Random(1), b"a" * (16 << 20)
        post = b"GET /metrics HTTP/1.1\r\n"
        requests = [
            b"\0\r\n\r\n", b"GET\r\n\r\n", b"GET  HTTP/1.1\r\n\r\n",
            b"GET /metrics HTTP/9.9\r\n\r\n", b"GET //[ HTTP/1.1\r\n\r\n",
            b"CONNECT test:1 HTTP/1.1\r\n\r\n", b"GET /" + endless,
            post + b"X: " + endless, post + b"X: y\r\n" * 99999,
            post + b"Content-Length: -1\r\n\r\n",
            post + b"Content-Length: 99999999999\r\n\r\n" + endless,
            post + b"Transfer-Encoding: chunked\r\n\r\n" + endless,
            post + b"Expect: 100-continue\r\nContent-Length: 1\r\n\r\n",
            REQUEST * 99999]
        for _ in range(300):
            spoilt = bytearray(REQUEST)
            spoilt[noise.randrange(len(spoilt))] = noise.randrange(256)
            requests.append(bytes(spoilt[:noise.randrange(20, 60)]))
        for request in requests:
            with self.connect() as client, contextlib.suppress(OSError):
                client.settimeout(0.3)
                client.sendall(request)
        self.assertEqual(self.scrape()["satacct_up"], 1)
        self.assertLess(self.peak_kib() - before, 4096)

    def test_a_crowd_gives_way_to_a_scrape(self):
        self.start()
        patient = self.connect()
        crowd = [self.connect("127.0.0.2") for _ in range(5 * SEATS)]
        self.assertEqual(self.scrape()["satacct_up"], 1)
        self.assertLessEqual(sum(not is_closed(client) for client in crowd),
                             SEATS)
        patient.sendall(REQUEST)
        self.assertIn(b"satacct_up 1", patient.makefile("rb").read())

    def test_slow_clients_are_cut_off(self):
        self.capture(LONG_PATHS)
        self.start()
        whole = len(get(self.port)[2])
        before = self.peak_kib()
        deaf = [self.connect() for _ in range(40)]
        for client in deaf:
            client.sendall(REQUEST)
        silent, dripping = self.connect(), self.connect()
        self.assertEqual(self.scrape()["satacct_up"], 1)
        self.assertLess(self.peak_kib() - before, 10 * whole / 1024)

        def drip():
            with contextlib.suppress(ConnectionError):
                dripping.send(b"G")
            return is_closed(dripping)

        self.assertFalse(drip() or is_closed(silent))
        until(lambda: drip() and is_closed(silent), 30)
        self.assertLess(len(deaf[0].makefile("rb").read()), whole)
        self.assertEqual(self.scrape()["satacct_up"], 1)

    def test_neither_process_outlives_the_other(self):
        self.start()
        self.server.terminate()
        self.assertEqual(self.server.wait(30), 0)
        self.assertFalse(Path(f"/proc/{self.child}").exists())

        self.start()
        os.kill(self.child, 9)
        self.assertEqual(self.server.wait(30), 1)

        self.start()
        self.server.kill()
        self.assertEqual(self.server.communicate(timeout=30)[1], b"")

    def test_bad_usage(self):
        self.start()
        for status, part, *arguments in (
                (1, "in use", "--listen", str(self.port)),
                (2, "not an address", "--listen", "65536"),
                (2, "not an address", "--listen", "127.0.0.1:"),
                (2, "not an address", "--listen", "[::1]:web"),
                (2, "not an address", "--listen", "http://127.0.0.1:0/"),
                (2, "never answered as root", "-l", "0", "--user", "root"),
                (2, "never answered as root", "-l", "0", "--user", "0"),
                (1, "no user", "-l", "0", "--user", "no such user")):
            with self.subTest(arguments):
                self.assert_refused(self.run_tool("serve", *arguments),
                                    status, part)
