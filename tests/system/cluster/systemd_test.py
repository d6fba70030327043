#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""ixstat-serve.service under a real systemd, which is process 1 of a namespace."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from lib import cgroups, servers, tap
from lib.live import IXSTAT, Case, load
from lib.scraping import request, samples, total
from lib.servers import run
from lib.waiting import eventually

CAP_PERFMON, USER = 38, 4401
# Only the units in /etc/units start, so nothing but the exporter listens.
BOOT = """
mount -t tmpfs tmpfs /tmp; mount -t tmpfs tmpfs /var/tmp; mount -t tmpfs tmpfs /run
mount --make-rshared /
umount /sys/fs/cgroup; mount -t cgroup2 cgroup2 /sys/fs/cgroup
container=test SYSTEMD_UNIT_PATH=/etc/units SYSTEMD_GENERATOR_PATH=/none \\
    exec /lib/systemd/systemd --unit=ixstat-serve.service --log-target=console
"""


def scrape():
    with suppress(ConnectionError):
        return samples(request(9478, "/metrics")[1])
    return {}


class Unit(Case):
    def install(self):
        units = Path("/etc/units")
        units.mkdir()
        shutil.copy(IXSTAT, "/usr/bin")
        shutil.copy(tap.TOP / "packaging/ixstat-serve.service", units)
        for target in "sysinit", "basic":
            (units / f"{target}.target").write_text("[Unit]\nDefaultDependencies=no\n")
        (units / "ixstat-serve.service.d").mkdir()
        (units / "ixstat-serve.service.d/log.conf").write_text(
            "[Service]\nStandardOutput=append:/etc/units/log\nStandardError=append:/etc/units/errors\n")
        Path("/etc/default/ixstat-serve").write_text('OPTIONS="--max-series 4321"\n')

    def test_it_sees_all_with_one_capability(self):
        self.install()
        load()
        group = cgroups.create(self.stack, "boot")
        outer = self.stack.enter_context(subprocess.Popen(
            ["unshare", "--pid", "--mount-proc", "--cgroup", "--kill-child", "sh", "-c", BOOT],
            preexec_fn=lambda: (group / "cgroup.procs").write_text("0")))
        self.stack.callback(outer.kill)
        self.assertEqual(eventually(scrape, patience=400)["ixstat_max_series"], 4321)

        [pid] = next(group.rglob("ixstat-serve.service/cgroup.procs")).read_text().split()
        status = dict(line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        self.assertNotIn("0", status["Uid"].split())
        self.assertEqual({int(status[f"Cap{kind}"], 16) for kind in ("Prm", "Eff", "Bnd")}, {1 << CAP_PERFMON})
        self.assertEqual((status["NoNewPrivs"], status["Seccomp"]), ("1", "2"))

        init = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
        inside = "nsenter", "--target", init, "--mount", "--pid"
        Path("/etc/ixstat.conf").write_text("[limits]\nany = over 1 writes a second on /home\n")
        run(*inside, "systemctl", "reload", "ixstat-serve")
        eventually(lambda: scrape()["ixstat_limits"])
        # It is mounted after the start, and where the unit protects most.
        run(*inside, "mount", "-t", "tmpfs", "tmpfs", "/home")
        run(*inside, "setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups",
            "dd", "if=/dev/zero", "of=/home/x", "bs=1", "count=5000", "status=none")
        eventually(lambda: total(scrape(), "ixstat_writes_total", user=USER, mount="/home") == 5000)
        # Even when it is confined, it can find out which user asks.
        for uid, writes in (USER, 5000), (USER + 1, 0):
            os.seteuid(uid)
            try:
                self.assertEqual(total(scrape(), "ixstat_writes_total", user=USER, mount="/home"), writes)
            finally:
                os.seteuid(0)
        self.assertEqual(run(*inside, "systemctl", "show", "-P", "MemoryMax", "ixstat-serve").strip(),
                         str(512 << 20))
        breach = json.loads(eventually(Path("/etc/units/log").read_text).splitlines()[0])
        self.assert_row([breach], uid=USER, comm="dd", mount="/home")

    def test_systemd_finds_it_well_confined(self):
        unit = shutil.copy(tap.TOP / "packaging/ixstat-serve.service", servers.directory(self.stack))
        print("#", run("unshare", "-m", "sh", "-c", "mount -t tmpfs none /tmp && systemd-analyze security "
                       f"--offline=true --threshold=25 {unit}",
                       env={**os.environ, "SYSTEMD_COLORS": "0"}).splitlines()[-1])


with ExitStack() as stack:
    servers.install(stack)
    tap.main()
