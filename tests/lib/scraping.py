# SPDX-License-Identifier: GPL-2.0-only
"""Runs ixstat serve on loopback, and reads what it gives."""

import http.client
import re
import subprocess
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from lib.waiting import PATIENCE

TOOLS = Path(__file__).resolve().parent.parent.parent / "build/prometheus/usr/bin"


def request(port: int, path: str, method: str = "GET", **headers: str) -> tuple[int, str]:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def samples(page: str) -> dict[str, float]:
    lines = [line.rsplit(" ", 1) for line in page.split("\n")[:-1] if not line.startswith("#")]
    found = {series: float(value) for series, value in lines}
    assert len(found) == len(lines), "a series comes twice"
    return found


def total(page: dict[str, float], metric: str, **labels: object) -> float:
    return sum(value for series, value in page.items() if series.partition("{")[0] == metric and
               all(f'{name}="{text}"' in series for name, text in labels.items()))


class Exporter:
    """It runs until the stack ends. Its port is 0 if it does not listen."""

    def __init__(self, stack: ExitStack, *command: object, **options: Any) -> None:
        self.process = stack.enter_context(subprocess.Popen(
            [*map(str, command)], **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}, text=True))
        stack.callback(self.process.kill)
        deadline = threading.Timer(10 * PATIENCE, self.process.kill)
        deadline.start()
        stack.callback(deadline.cancel)
        self.port = 0
        if "--listen" in command:
            greeting = self.process.stderr.readline()
            match = re.fullmatch(r"ixstat: serving http://\S+:(\d+)/metrics\n", greeting)
            assert match, greeting
            self.port = int(match[1])

    def text(self) -> str:
        status, text = request(self.port, "/metrics")
        assert status == 200, status
        return text

    def scrape(self) -> dict[str, float]:
        return samples(self.text())

    def memory_kib(self, key: str = "VmHWM") -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{key}:")[2].split()[0])
