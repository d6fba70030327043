#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""What ixstat report and ixstat diff cost on made-up recordings, and the page in Chromium."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "host"))
from browser import Browser  # noqa: E402
from fiction import TOP, Run, record_node  # noqa: E402


def recordings() -> Iterator[tuple[str, str]]:
    for files in 10, 10_000, 100_000:
        run = Run()
        for i in range(files):
            run.main.write_file(f"/nfs/data/set{i % 100:02}/sample-{i:06}.dat", 1 + i % 3, 100 + i % 5000)
        yield f"a run on {files:,} files", run.save("run.ixs")
    yield "a minute of 1,000 threads", record_node("minute.ixs", 60, THREADS=1000, CALM=1)
    yield "a day of 1,000 threads", record_node("day.ixs", 86400, THREADS=1000, CALM=1)
    yield "a day of short jobs", record_node("jobs.ixs", 86400, THREADS=10)


def cost_of(*arguments: str) -> str:
    """A child of this process would inherit its peak memory, so time(1) stands between."""
    user, system, peak = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", TOP / "ixstat", *arguments],
        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr.split()
    return f"{float(user) + float(system):9.2f}{int(peak) / 1024:6.0f}"


def busy_seconds(browser: Browser) -> float:
    return next(metric["value"] for metric in browser.ask("Performance.getMetrics")["metrics"]
                if metric["name"] == "TaskDuration")


def cost_of_page(browser: Browser, page: Path) -> str:
    browser.open(page)
    opened = busy_seconds(browser)
    browser.click(f"#{'jobs' if browser.value('data.of_nodes') else 'files'} th button")
    browser.value("document.body.offsetHeight")
    return f"{page.stat().st_size / 1e6:9.2f}{opened:8.2f}{busy_seconds(browser) - opened:8.2f}"


def main() -> None:
    browser = Browser()
    browser.ask("Performance.enable", timeDomain="threadTicks")
    print(f"{'':26}{'report':>15}{'page':>25}{'diff':>15}")
    print(f"{'':26}{'s':>9}{'MiB':>6}{'MB':>9}{'open, s':>8}{'sort, s':>8}{'s':>9}{'MiB':>6}")
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for title, path in recordings():
            print(f"{title:26}" + cost_of("report", "--force", "-o", "page.html", path) +
                  cost_of_page(browser, Path(work, "page.html")) + cost_of("diff", path, path), flush=True)
    browser.close()


if __name__ == "__main__":
    main()
