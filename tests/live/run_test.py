#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""ixstat run on real programs."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

from lib import cgroups, servers, tap
from lib.live import IXSTAT, PATIENCE, Case, load, unload
from lib.servers import wait_until
from lib.straces import COUNTER_OF, WAY_OF, traced_calls

USER = {"user": 1000, "group": 1000, "extra_groups": []}
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
TRACING = Path("/sys/module/ixstat/parameters/tracing")


class Run(Case):
    """The module stays loaded from test to test."""

    def setUp(self):
        self.maxDiff = None
        self.stack = self.enterContext(ExitStack())
        self.work = servers.directory(self.stack)
        self.work.chmod(0o777)

    def launch(self, *arguments, **options):
        viewer = self.enterContext(subprocess.Popen([IXSTAT, "run", *map(str, arguments)], text=True,
                                                    cwd=self.work, **PIPES | options))
        self.addCleanup(viewer.kill)
        return viewer

    def finish(self, viewer, status=0, given=""):
        out, errors = viewer.communicate(given, PATIENCE)
        self.assertEqual(viewer.returncode, status, errors)
        return out, errors

    def report(self, *arguments, status=0, **options):
        return json.loads(self.finish(self.launch("--json", *arguments, **options), status)[1])

    def assert_file(self, report, path, state="present", **expected):
        self.assert_row([file for file in report["files"]
                         if (file["path"], file["state"]) == (str(self.work / path), state)],
                        **expected)

    def child_of(self, viewer):
        """For a script that begins by printing its pid."""
        pid = int(viewer.stdout.readline())
        self.addCleanup(self.end, pid)
        return pid

    @staticmethod
    def end(pid):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Passing(Run):
    def test_the_command_cannot_tell(self):
        def be_odd():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            os.close(0)

        extra = self.enterContext(open(os.devnull))
        options = {"preexec_fn": be_odd, "pass_fds": [extra.fileno()], "env": {"ODD": "\n="}}
        for command in (["/bin/grep", "-zE", "^Sig(Blk|Ign)|ODD", "/proc/self/environ"],
                        ["/bin/grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"],
                        ["/bin/ls", "/proc/self/fd"]):
            with self.subTest(command[-1]):
                self.assertEqual(self.finish(self.launch("-o", "report", *command, **options)),
                                 (subprocess.check_output(command, text=True, **options), ""))

    def test_streams_and_status(self):
        viewer = self.launch("sh", "-c", "read word; echo $word; exec >&-; echo oops >&2; read _; exit 7")
        print("hello", file=viewer.stdin, flush=True)
        self.assertEqual(viewer.stdout.read(), "hello\n")  # It ends while the command runs.
        errors = self.finish(viewer, 7)[1]
        self.assertRegex(errors, r"\Aoops\n\nixstat run: sh -c .*\nexited with 7 after")
        self.assertLessEqual(max(map(len, errors.splitlines())), 80)

    def test_what_cannot_be_run(self):
        (self.work / "plain").touch()
        for command, status in ("./plain", 126), ("./", 126), ("./absent", 127):
            self.assertRegex(self.finish(self.launch(command), status)[1], r"\Aixstat: .*\n\Z")

    def test_death_by_signal(self):
        report = self.report("sh", "-c", "echo x >f; kill -KILL $$", status=-signal.SIGKILL)
        self.assertEqual((report["signal"], report["total"]["write_bytes"]), (9, 2))

    def test_each_signal_arrives_once(self):
        """Real-time signals queue, so a second copy cannot hide in the first."""
        script = """if 1:
            import _signal as s, os
            wanted = {s.SIGINT, s.SIGRTMIN, s.SIGRTMAX}
            s.pthread_sigmask(s.SIG_BLOCK, wanted)
            print(os.getpid(), flush=True)
            while (got := s.sigwait(wanted)) != s.SIGRTMAX:
                print(got, flush=True)
        """
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        viewer = self.launch(sys.executable, "-IS", "-c", script, stdin=terminal, preexec_fn=lambda: (
            os.setsid(), os.close(os.open(os.ttyname(terminal), os.O_RDWR))))
        self.child_of(viewer)
        for send, number in ((lambda: os.write(keyboard, b"\3"), signal.SIGINT),
                             (lambda: os.killpg(viewer.pid, signal.SIGRTMIN), signal.SIGRTMIN),
                             (lambda: os.kill(viewer.pid, signal.SIGRTMIN), signal.SIGRTMIN)):
            send()
            self.assertEqual(int(viewer.stdout.readline()), number)
        viewer.send_signal(signal.SIGRTMAX)
        self.assertEqual(viewer.stdout.read(), "")
        self.assertIn("exited with 0", self.finish(viewer, given=None)[1])

    def test_the_command_outlives_ixstat(self):
        viewer = self.launch("sh", "-c", "echo $$; read _; echo x >f; cat f")
        self.child_of(viewer)
        viewer.kill()
        viewer.wait(PATIENCE)
        self.assertEqual(self.finish(viewer, -signal.SIGKILL, "\n"), ("x\n", ""))

    def test_a_report_may_follow_the_output_in_one_file(self):
        with open(self.work / "both", "w+") as both:
            self.finish(self.launch("-o", "/proc/self/fd/1", "echo", "hello", stdout=both))
        self.assertRegex((self.work / "both").read_text(), r"\Ahello\n\nixstat run: echo hello\n")

    def test_a_report_that_cannot_be_written(self):
        self.assertIn("No space left", self.finish(self.launch("-o", "/dev/full", "true"), 1)[1])


class Following(Run):
    def test_a_daemon_is_waited_for(self):
        script = "(while kill -0 $$ 2>&-; do sleep 0.1; done; setsid echo late >f) &"
        report = self.report("--linger", PATIENCE, "sh", "-c", script)
        self.assert_file(report, "f", write_bytes=5)
        self.assertEqual(report["losses"]["left_running"], 0)

    def test_or_left_running(self):
        viewer = self.launch("--json", "--linger", 0, "sh", "-c", "sleep 999 >&- 2>&- & echo $!")
        daemon = self.child_of(viewer)
        report = json.loads(self.finish(viewer)[1])
        self.assertEqual(report["losses"]["left_running"], 1)
        self.assert_row(report["processes"][1:], pid=daemon, parent=0, state="running")

    def test_a_set_uid_child_is_hidden(self):
        Path(shutil.copy("/bin/cat", self.work / "secretive")).chmod(0o4755)
        (self.work / "secret").write_text("hush")
        (self.work / "secret").chmod(0o600)
        out, errors = self.finish(self.launch("--json", "sh", "-c", "./secretive secre?; :", **USER))
        report = json.loads(errors)
        self.assertEqual((out, report["losses"]["hidden"]), ("hush", 1))
        self.assertNotIn('/secret"', errors)
        self.assertEqual([process["state"] for process in report["processes"]], ["exited", "hidden"])

    def test_a_refusal(self):
        self.addCleanup(TRACING.write_text, TRACING.read_text())
        TRACING.write_text("root")
        self.assertIn("not permitted", self.finish(self.launch("touch", "ran", **USER), 1)[1])
        self.assertFalse((self.work / "ran").exists())

    def attach(self, *arguments, group=None):
        """To a shell that writes a line to f for each that it reads, with the help of a child."""
        shell = self.enterContext(subprocess.Popen(
            ["sh", "-c", "exec 3>f; echo; while read line; do (echo $line >&3); echo; done", "name"],
            cwd=self.work, bufsize=0, **PIPES,
            preexec_fn=group and (lambda: (group / "cgroup.procs").write_text("0"))))
        self.addCleanup(shell.kill)
        shell.stdout.readline()
        viewer = self.launch("--json", *(word.format(shell.pid) for word in arguments))
        wait_until("it is attached", lambda: viewer.poll() is not None or
                   "poll" in Path(f"/proc/{viewer.pid}/wchan").read_text())
        shell.stdin.write(b"one\ntwo\n")
        # Not the size of f, which grows before the call returns and is traced.
        for _ in range(2):
            shell.stdout.readline()
        return shell, viewer

    def test_a_running_process_until_ctrl_c(self):
        shell, viewer = self.attach("-p", "{}")
        viewer.send_signal(signal.SIGINT)
        report = json.loads(self.finish(viewer)[1])
        self.assertIsNone(shell.poll())
        self.assert_file(report, "f", opens=0, writes=2, write_bytes=8)
        self.assertEqual([process["arguments"][-1] for process in report["processes"]], ["name"] * 3)

    def test_a_job_until_it_ends(self):
        step = cgroups.create(self.stack, "slurmstepd.scope") / "job_7/step_0"
        step.mkdir(parents=True)
        shell, viewer = self.attach("--job", "7", group=step)
        shell.stdin.close()
        report = json.loads(self.finish(viewer)[1])
        self.assertEqual((report["job"], report["total"]["write_bytes"]), ("slurm:7", 8))
        self.assert_file(report, "f", writes=2)


class Files(Run):
    def test_names(self):
        hostile = "a\n\x1b[2J\""
        script = """
            echo 1 >&0
            mkdir old; exec 3>old/moved 4>&3 5>gone; echo 1 >&3; mv old new; echo 22 >&4
            rm gone; echo 333 >&5; echo 1 >gone
            ln -s new/moved link; test -e link; read _ <link; test -e absent
            echo 1 >"$0"
        """
        inherited = self.enterContext(open(self.work / "inherited", "w"))
        report = self.report("sh", "-c", script, hostile, stdin=inherited)
        self.assert_file(report, "inherited", opens=0, write_bytes=2, fstype="tmpfs",
                         mount=str(next(filter(os.path.ismount, self.work.parents))))
        self.assert_file(report, "new/moved", opens=2, write_bytes=5, stats=1)
        self.assert_file(report, "gone", "deleted", write_bytes=4, deletes=1)
        self.assert_file(report, "gone", write_bytes=2)
        self.assert_file(report, "absent", "missing", misses=1)
        self.assert_file(report, hostile, writes=1)
        self.assertIn({"path": os.path.realpath("/bin/mv"), "role": "program"}, report["dependencies"])

    def test_events(self):
        errors = self.finish(self.launch("--json", "--events", "sh", "-c", "exec >f; echo; echo"))[1]
        *events, report = map(json.loads, errors.splitlines())
        self.assertEqual([(event["event"], event["argument"], event["result"]) for event in events
                          if event["event"] == "write"], [("write", 0, 1), ("write", 1, 1)])
        self.assertEqual((events[0]["event"], events[-1]["event"]), ("begin", "end"))
        self.assert_file(report, "f", writes=2)

    def test_a_full_buffer_loses_calls_but_no_counts(self):
        """Each path is new and long, and the reader is stopped."""
        script = """
            echo $$; read _; long=$(printf %0200d/ 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
            i=0; while [ $((i += 1)) -le 600 ]; do test -e "$long$i"; done; echo
        """
        viewer = self.launch("--json", "--buffer", 1, "sh", "-c", script)
        self.child_of(viewer)
        viewer.send_signal(signal.SIGSTOP)
        print(file=viewer.stdin, flush=True)
        viewer.stdout.readline()
        viewer.send_signal(signal.SIGCONT)
        report = json.loads(self.finish(viewer)[1])
        seen = sum(file["misses"] for file in report["files"])
        self.assertLess(seen, 600)
        self.assertGreaterEqual(report["total"]["misses"], 600)
        self.assertEqual(seen + report["losses"]["calls"], report["total"]["misses"])


class Sharing(Run):
    """ixstat shares the job's memory limit and its CPUs."""

    LIMIT = 32 << 20
    # Kept whole, these names would take more than the limit.
    MISSES = 12000
    LOAD = [sys.executable, "-IS", "-c", f"""if 1:
        import os, sys
        for i in range({MISSES}):
            os.access(f"{{'d' * 250}}/" * 8 + str(i), 0)
        print(flush=True)
        sys.stdin.read()
    """]

    def limited(self, name, v1=False):
        """Options that start a process in a cgroup whose parent has this limit."""
        if v1:
            # Cached pages keep a removed group alive, so the controller may stay with v1 for good.
            top = servers.directory(self.stack)
            servers.run("mount", "-t", "cgroup", "-o", "memory", "cgroup", top)
            self.stack.callback(servers.run, "umount", top)
        elif "memory" not in (cgroups.ROOT / "cgroup.controllers").read_text():
            self.skipTest("cgroup v1 has the memory controller")
        else:
            cgroups.keep_controllers(self.stack)
            (cgroups.ROOT / "cgroup.subtree_control").write_text("+memory")
        job = cgroups.create(self.stack, str(top / "job") if v1 else "job")
        (job / name).write_text(str(self.LIMIT))
        (job / "step").mkdir()
        return {"preexec_fn": lambda: (job / "step/cgroup.procs").write_text("0")}

    @staticmethod
    def reader_of(viewer):
        def find():
            return [pid for pid in Path(f"/proc/{viewer.pid}/task/{viewer.pid}/children").read_text().split()
                    if Path(f"/proc/{pid}/oom_score_adj").read_text() == "1000\n"]

        wait_until("there is a reader", find)
        return int(*find())

    @staticmethod
    def anonymous_bytes(pid):
        return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10

    def assert_keeps_to_an_eighth(self, options, *arguments):
        viewer = self.launch("--json", *arguments, *self.LOAD, **options)
        reader = self.reader_of(viewer)
        viewer.stdout.readline()
        self.assertLess(self.anonymous_bytes(reader) - self.anonymous_bytes(viewer.pid), self.LIMIT / 8)
        report = json.loads(self.finish(viewer)[1])
        self.assertGreater(report["losses"]["folded"], 0)
        self.assertGreaterEqual(report["total"]["misses"], self.MISSES)
        deep = [file for file in report["files"] if "ddd" in file["path"]]
        self.assertTrue(self.MISSES - report["losses"]["calls"] <= sum(file["misses"] for file in deep)
                        <= self.MISSES)
        self.assertEqual([file["path"] for file in deep if file["state"] != "missing"],
                         [f"{self.work}/" + f"{'d' * 250}/" * 8 + "*"])
        self.assertNotIn("(no name)", [file["path"] for file in report["files"] if file["misses"]])
        return report

    def test_memory_max_and_its_recording(self):
        report = self.assert_keeps_to_an_eighth(self.limited("memory.max"), "--record", "r.ixs")
        self.assertEqual(json.loads(self.finish(self.launch("--json", "-f", "r.ixs"))[0]), report)

    def test_memory_high_with_leads(self):
        self.assert_keeps_to_an_eighth(self.limited("memory.high"), "--leads")

    def test_cgroup_v1(self):
        try:
            options = self.limited("memory.limit_in_bytes", v1=True)
        except subprocess.CalledProcessError:
            self.skipTest("this kernel's cgroup v1 has no memory controller")
        self.assert_keeps_to_an_eighth(options)

    def test_attached_inside_the_job(self):
        options = self.limited("memory.max")
        job = self.enterContext(subprocess.Popen(["cat"], **PIPES, **options))
        viewer = self.launch("--buffer", 64, "-p", job.pid, **options)
        self.assertIn("a buffer of only 256 KiB", viewer.stderr.readline())
        wait_until("it offers itself", lambda: Path(f"/proc/{viewer.pid}/oom_score_adj").read_text() == "1000\n")

    def test_the_status_outlives_the_reader(self):
        for arguments, code, status in ([], 0, 0), ([], 7, 7), (["--fail-on", "any"], 0, 1):
            viewer = self.launch(*arguments, "sh", "-c", f"read _; cat /proc/self/oom_score_adj; exit {code}")
            os.kill(self.reader_of(viewer), signal.SIGKILL)
            out, errors = self.finish(viewer, status)
            self.assertEqual(out, Path("/proc/self/oom_score_adj").read_text())
            self.assertIn("there is no report", errors)

    def test_the_reader_is_not_the_jobs_fault(self):
        (self.work / "conf").write_text("[findings]\noversubscribed.count = 1\noversubscribed.share = 15%\n")
        viewer = self.launch("--config", "conf", "--json", "--events", "-o", "report", *self.LOAD[:-1],
                             "import os\nfor i in range(20000): os.access(str(i), 0)",
                             preexec_fn=lambda: os.sched_setaffinity(0, {1}))
        self.finish(viewer)
        report = json.loads((self.work / "report").read_text().splitlines()[-1])
        self.assertGreater(report["reader_ns"], 0)
        self.assertGreater(report["total"]["lat_ns"], 0.2 * (report["total"]["usr_ns"] + report["total"]["sys_ns"]))
        self.assertNotIn("oversubscribed", [finding["code"] for finding in report["findings"]])

    def test_an_execute_only_program_fails_a_gate(self):
        Path(shutil.copy("/bin/true", self.work / "sealed")).chmod(0o711)
        errors = self.finish(self.launch("--fail-on", "any", "./sealed", **USER), 1)[1]
        self.assertIn("1 process hidden: execute-only", errors)
        self.assertNotIn("No findings.", errors)
        self.finish(self.launch("./sealed", **USER))


def by_file(trace, cwd):
    """What strace saw done to each file, under its last name, and which paths it saw missed."""
    files, misses = defaultdict(Counter), Counter()
    for name, arguments, result in traced_calls(trace):
        paths = [os.path.join(start or cwd, path)
                 for start, path in re.findall(r'(?:<([^>]*)>, )?"([^"]*)"', arguments)]
        held = re.search(r"\d<(/[^>]*)>", result if COUNTER_OF.get(name) == "opens" else arguments)
        if "ENOENT" in result:
            misses[os.path.normpath(paths[0])] += 1
        elif result.startswith("-1"):
            continue
        elif name.startswith(("rename", "link")):
            old, new = map(os.path.normpath, paths)
            files[new] += files.pop(old, Counter())
        elif not held or re.match("/(proc|sys|dev)/", held[1]):
            continue
        elif name in WAY_OF:
            way, size = WAY_OF[name], int(result)
            files[held[1]].update({f"{way}s": 1, f"{way}_bytes": size,
                                   f"small_{way}s": 0 < size < 4096})
        elif name == "mmap":
            files[held[1]]["mmaps"] += 1
        elif COUNTER_OF.get(name) in Strace.KEYS:
            files[held[1]][COUNTER_OF[name]] += 1
    return {path: +counts for path, counts in files.items() if counts}, misses


class Strace(Run):
    KEYS = ("opens", "reads", "writes", "read_bytes", "write_bytes", "small_reads", "small_writes",
            "seeks", "readdirs", "syncs", "mmaps")

    def compare(self, script, least_files):
        """Both watch one run. What strace does itself is left out."""
        (self.work / "a.c").write_text("#include <stddef.h>\nint main(void) { return 0; }\n")
        log = servers.directory(self.stack) / "log"
        report = self.report("strace", "-qq", "-f", "--seccomp-bpf", "-e", "trace=%file,%desc",
                             "-e", "signal=none", "-y", "-s0", "-o", log, "/bin/sh", "-ec", script,
                             env={"PATH": "/absent:/usr/bin", "TMPDIR": str(self.work)})
        theirs = {process["id"] for process in report["processes"] if process["comm"] != "strace"}
        files, misses, rest = defaultdict(Counter), Counter(), Counter()
        for file in report["files"]:
            for use in (use for use in file["processes"] if use["id"] in theirs):
                misses[os.path.normpath(file["path"])] += use.get("misses", 0)
                rest.update({key: use.get(key, 0) for key in ("stats", "changes")})
                if not re.match("/(proc|sys|dev)/", file["path"]):
                    files[file["path"]].update({key: use.get(key, 0) for key in self.KEYS})

        expected_files, expected_misses = by_file(log.read_text(), self.work)
        self.assertGreaterEqual(len(expected_files), least_files)
        self.assertEqual({path: +counts for path, counts in files.items() if +counts}, expected_files)
        self.assertEqual(+misses, expected_misses)
        calls = Counter(COUNTER_OF.get(name) for name, arguments, result in traced_calls(log.read_text())
                        if result == "0" and not re.match(r"\d+<(pipe|socket):", arguments))
        self.assertEqual(dict(rest), {key: calls[key] for key in rest})

    def test_gcc(self):
        self.compare("gcc -c a.c", 15)

    def test_tar(self):
        self.compare(f"tar --numeric-owner -C {tap.TOP} -cf t.tar user/cmd/run; tar --numeric-owner -xf t.tar", 30)

    def test_git(self):
        self.compare("git init -q --template=; git add a.c; git write-tree", 10)

    def test_python(self):
        self.compare("python3 -BS -c 'import stat; open(\"f\", \"w\").write(open(\"a.c\").read())'", 10)


load()
try:
    tap.main()
finally:
    unload()
