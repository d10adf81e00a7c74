# SPDX-License-Identifier: GPL-2.0-only
"""Debian's Prometheus on loopback, scraping one target."""

import contextlib
import json
import socket
import subprocess
from urllib.parse import urlencode

from vm.host import SOURCE

from .common import LOOPBACK, get, program, until

RULES = SOURCE / "packaging/prometheus/satacct.rules.yml"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


class Prometheus:
    def __init__(self, directory, target_port):
        config = directory / "prometheus.yml"
        config.write_text(json.dumps({
            "global": {"scrape_interval": "2s", "scrape_timeout": "2s",
                       "evaluation_interval": "2s"},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "satacct", "static_configs": [
                {"targets": [f"{LOOPBACK}:{target_port}"]}]}]}))
        self._port = free_port()
        self._log = directory / "prometheus.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", program("prometheus"),
                 f"--config.file={config}",
                 f"--storage.tsdb.path={directory}/data",
                 f"--web.listen-address={LOOPBACK}:{self._port}"], stderr=log)
        until(self._is_ready)

    def _is_ready(self):
        assert self._process.poll() is None, self._log.read_text()
        with contextlib.suppress(ConnectionError):
            return ("ready to receive" in self._log.read_text()
                    and get(self._port, "/-/ready")[0] == 200)

    def close(self):
        self._process.kill()
        self._process.wait()

    def ask(self, path, **parameters):
        reply = json.loads(
            get(self._port, f"/api/v1/{path}?{urlencode(parameters)}")[2])
        assert reply["status"] == "success", (parameters, reply)
        return reply["data"]

    def query(self, expression, time=""):
        """Pairs of labels and a value."""
        return [(each["metric"], float(each["value"][1])) for each in
                self.ask("query", query=expression, time=time)["result"]]

    def value(self, expression, time=""):
        (_, value), = self.query(expression, time)
        return value

    def await_scrapes(self, count):
        """Gives the time of the last of so many more that succeed."""
        def times():
            result = self.ask("query", query="satacct_up[1h]")["result"]
            return [time for each in result for time, _ in each["values"]]

        wanted = len(times()) + count
        return until(lambda: times()[wanted - 1:])[-1]
