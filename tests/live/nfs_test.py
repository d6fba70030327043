#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Mount rows and waits, on a real NFS mount."""

import json
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from lib import servers, tap
from lib.live import PATIENCE, Case, load, rows
from lib.servers import run, wait_until
from lib.workloads.hammer import expected, hammer

HAMMER = tap.TOP / "tests/lib/workloads/hammer.py"


def shared_rows():
    return rows("--by mount --mount shared")


class Namespace:
    """A private mount namespace, which a process keeps alive."""

    def __init__(self, stack):
        holder = stack.enter_context(subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", "echo; read _"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        holder.stdout.readline()
        self.link = Path(f"/proc/{holder.pid}/ns/mnt")

    def run(self, *command):
        run("nsenter", f"--mount={self.link}", *command)


class Mounted(Case):
    def setUp(self):
        super().setUp()
        self.nfs = servers.mount_nfs(self.stack)
        self.labels = {"mount": str(self.nfs), "fstype": "nfs4", "shared": 1, "mntns": None}

    def test_every_call_shows_on_its_row(self):
        load()
        hammer(self.nfs, 1000, 5000)
        self.assert_row(shared_rows(), **self.labels, **expected(1000, 5000))

    def remount(self):
        run("umount", self.nfs)
        run(*servers.nfs_mount_command(self.nfs))

    def test_the_row_outlasts_a_remount(self):
        load()
        hammer(self.nfs, 20, 100)
        self.remount()
        hammer(self.nfs, 30, 200)
        # Not the stats: mount and umount make some.
        self.assert_row(shared_rows(), **self.labels, opens=50, misses=50, changes=100, writes=300)

    def test_a_running_viewer_keeps_the_row_over_a_remount(self):
        load()
        viewer = self.start("--json --by mount --mount shared 1")
        viewer.stdout.readline()
        found = []

        def follow(changes):
            while sum(row["changes"] for row in found) < changes:
                found.extend(json.loads(viewer.stdout.readline())["rows"])

        hammer(self.nfs, 1, 100)
        follow(2)
        self.remount()
        hammer(self.nfs, 1, 200)
        follow(4)
        self.assertEqual({row["mount"] for row in found}, {str(self.nfs)})
        self.assertEqual(sum(row["writes"] for row in found), 300)

    def test_a_private_namespace_shares_the_row(self):
        elsewhere = servers.directory(self.stack)
        namespace = Namespace(self.stack)
        namespace.run("mount", "--move", self.nfs, elsewhere)
        load()
        hammer(self.nfs, 20, 100)
        namespace.run(HAMMER, elsewhere, 30, 200)
        self.assert_row(shared_rows(), **self.labels, **expected(50, 300))

    def test_waiting_for_the_server_is_io_time(self):
        load()
        began = time.monotonic_ns()
        with ExitStack() as outage:
            run("/run/busybox", "ip", "link", "set", "lo", "down")
            outage.callback(run, "/run/busybox", "ip", "link", "set", "lo", "up")
            client = self.enterContext(subprocess.Popen(["mkdir", self.nfs / "late"]))
            wait_until("mkdir waits for the server",
                       lambda: "rpc_wait" in Path(f"/proc/{client.pid}/wchan").read_text())
            [before] = rows(f"-p {client.pid}")
            time.sleep(1)
            [during] = rows(f"-p {client.pid}")
        self.assertEqual(client.wait(PATIENCE), 0)
        [after] = rows(f"-p {client.pid}")
        self.assertGreaterEqual(during["io_ns"] - before["io_ns"], 1e9)
        self.assertGreaterEqual(after["io_ns"], during["io_ns"])
        self.assertLess(after["io_ns"], time.monotonic_ns() - began)
        self.assertEqual(after["lck_ns"], 0)


class Elsewhere(Case):
    def test_a_mount_that_only_another_namespace_has(self):
        path = servers.directory(self.stack)
        namespace = Namespace(self.stack)
        namespace.run(*servers.nfs_mount_command(path))
        load()
        namespace.run(HAMMER, path, 30, 200)
        self.assert_row(shared_rows(), mount=str(path), fstype="nfs4", shared=1,
                        mntns=namespace.link.stat().st_ino, **expected(30, 200))


with ExitStack() as stack:
    servers.install(stack)
    servers.serve_nfs(stack)
    tap.main()
