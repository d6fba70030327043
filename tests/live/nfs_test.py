#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Mount rows and waits, on a real NFS mount."""

import fcntl
import json
import mmap
import os
import re
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from lib import servers, tap
from lib.live import PATIENCE, Case, ixstat, load, rows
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

    def test_the_flush_at_exit_has_its_own_line(self):
        load()
        script = servers.directory(self.stack) / "leave.sh"
        script.write_text(f"exec >{self.nfs}/left; printf %1000000s")
        reports = []

        def sleeps_at_exit():
            reports.append(json.loads(ixstat(f"run --json -- sh {script}", check=True).stderr))
            return reports[-1]["unaccounted"].get("exit_io_ns")

        wait_until("an exit to wait for the server", sleeps_at_exit)
        report = reports[-1]
        listed = sum(file["io_ns"] for file in report["files"])
        self.assertAlmostEqual(listed + report["unaccounted"]["exit_io_ns"], report["total"]["io_ns"],
                               delta=report["total"]["io_ns"] / 10)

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
        # While mount itself waits for the server, the file system has no name yet.
        self.assertEqual({row["mount"] for row in found if row["writes"] or row["changes"]}, {str(self.nfs)})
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
            self.assertRegex(ixstat("--by process 0.3 1").stdout, rf"(?m)^ *{client.pid} +100( +0)+ mkdir$")
            self.assertRegex(ixstat("--by mount --mount shared 0.3 1").stdout, r"(?m) nfs4 +yes +[1-9]\d+( +0)+$")
        self.assertEqual(client.wait(PATIENCE), 0)
        [after] = rows(f"-p {client.pid}")
        self.assertGreaterEqual(during["io_ns"] - before["io_ns"], 1e9)
        self.assertGreaterEqual(after["io_ns"], during["io_ns"])
        self.assertLess(after["io_ns"], time.monotonic_ns() - began)
        self.assertEqual(after["lck_ns"], 0)
        [mount] = shared_rows()
        self.assertGreaterEqual(max(map(int, mount["sleeps_us"])), 1 << 19)


def rpcs():
    return int(re.search(r"(?m)^rpc (\d+)", Path("/proc/net/rpc/nfs").read_text())[1])


class Waits(Case):
    """Holds the calls that slept against the client's requests. The manual has the table that it prints."""

    CALLS = int(os.environ.get("CALLS", 50))

    def setUp(self):
        super().setUp()
        # A client that shares its files with others gets no delegations.
        leases = Path("/proc/sys/fs/leases-enable")
        leases.write_text("0")
        self.addCleanup(leases.write_text, "1")
        load()

    def mount(self, options):
        path = servers.directory(self.stack)
        run(*servers.nfs_mount_command(path), "-o", f"nosharecache,{options}")
        self.stack.callback(run, "umount", path)
        return path

    def open(self, path, flags):
        fd = os.open(path, flags)
        self.stack.callback(os.close, fd)
        return fd

    def measure(self, title, mount, call, least, most):
        """Each call must wait at least and at most this often, on average."""
        def waits():
            return sum(row["waits"] for row in rows(f"--by mount --mount {mount}"))

        waited, sent = -waits(), -rpcs()
        for number in range(self.CALLS):
            call(number)
        sent += rpcs()
        waited += waits()
        print(f"# {title:40} {self.CALLS:5} calls {waited:5} waits {sent:5} RPCs", flush=True)
        with self.subTest(title):
            self.assertTrue(least <= waited / self.CALLS <= most, (waited, sent))

    def test_a_call_waits_if_it_asks_the_server(self):
        cached, uncached, block = self.mount("actimeo=600"), self.mount("actimeo=0"), mmap.mmap(-1, 4096)
        (cached / "data").write_bytes(bytes(self.CALLS << 16))
        (cached / "out").touch()
        data, direct = self.open(cached / "data", os.O_RDONLY), self.open(cached / "data", os.O_DIRECT)
        out, synced = self.open(cached / "out", os.O_WRONLY), self.open(cached / "out", os.O_WRONLY | os.O_SYNC)
        (cached / "data").read_bytes()
        # The reply can come before the caller has gone to sleep, so not every request is a wait.
        never, once = (0, 0.2), (0.5, 1.1)

        def getxattr(number):
            with suppress(OSError):
                os.getxattr(cached / "data", "user.absent")

        self.measure("stat, with the attribute cache", cached, lambda _: os.stat(cached / "data"), *never)
        self.measure("stat, without it", uncached, lambda _: os.stat(uncached / "data"), *once)
        self.measure("open and close", cached, lambda _: os.close(os.open(cached / "out", os.O_RDONLY)), 0.1, 2.1)
        self.measure("getxattr", cached, getxattr, *once)
        self.measure("statfs", cached, lambda _: os.statvfs(cached), *once)
        self.measure("64 KiB read, from the page cache", cached, lambda n: os.pread(data, 1 << 16, n << 16), *never)
        os.posix_fadvise(data, 0, 0, os.POSIX_FADV_DONTNEED)
        self.measure("64 KiB read, with read-ahead", cached, lambda n: os.pread(data, 1 << 16, n << 16), 0, 1.1)
        self.measure("4 KiB read, O_DIRECT", cached, lambda n: os.preadv(direct, [block], n << 12), *once)
        self.measure("4 KiB write, to the page cache", cached, lambda n: os.pwrite(out, block, n << 12), *never)
        os.fsync(out)
        self.measure("4 KiB write, O_SYNC", cached, lambda n: os.pwrite(synced, block, n << 12), *once)


class Sleeps(Case):
    def setUp(self):
        super().setUp()
        self.nfs = servers.mount_nfs(self.stack)
        self.file = self.nfs / "file"

    def test_a_close_that_flushes_waits_on_its_mount(self):
        """Also where the module has not seen the descriptor opened. A viewer's exec would flush it too."""
        def waits():
            return sum(map(int, re.findall(r"(?m)^mount .* fstype=nfs4 .* waits=(\d+)", Path("/dev/iostat").read_text())))

        def flush(fds):
            for fd in fds:
                os.write(fd, bytes(1 << 18))
            before = waits()
            for fd in fds:
                os.close(fd)
            return waits() - before

        early = [os.open(self.nfs / f"early{i}", os.O_WRONLY | os.O_CREAT) for i in range(6)]
        load()
        # The server can answer before a call has gone to sleep, so not every one need wait.
        self.assertIn(flush(early), range(1, 7))
        self.assertIn(flush([os.open(self.nfs / f"late{i}", os.O_WRONLY | os.O_CREAT) for i in range(6)]), range(1, 7))

    def test_a_lock_that_nobody_holds_waits_only_for_the_server(self):
        with self.file.open("wb", buffering=0) as file:
            load()
            for _ in range(5):
                fcntl.lockf(file, fcntl.LOCK_EX)
                file.write(b"x")
                fcntl.lockf(file, fcntl.LOCK_UN)
            [row] = shared_rows()
        self.assertEqual((row["locks"], row["flk_ns"]), (10, 0))
        self.assertGreater(row["io_ns"], 0)

        report = json.loads(ixstat(f"run --json --no-stacks -- flock {self.file} true", check=True).stderr)
        [traced] = (file for file in report["files"] if file["path"] == str(self.file))
        self.assertGreater(traced["locks"], 0)
        self.assertEqual(traced["flk_ns"], 0)

    def test_faults_fetch_what_the_server_sends(self):
        self.file.write_bytes(bytes(1 << 20))
        with self.file.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            load()
            self.assertEqual(mapped.find(b"x"), -1)
            [row] = shared_rows()
        stats = Path("/proc/self/mountstats").read_text().partition(f"mounted on {self.nfs} ")[2]
        from_server = int(stats.partition("bytes:")[2].split()[4])
        self.assertEqual((row["paged_bytes"], row["read_bytes"], from_server), (1 << 20, 0, 1 << 20))
        self.assertGreater(row["flt_ns"], 0)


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
