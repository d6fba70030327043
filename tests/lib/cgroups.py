# SPDX-License-Identifier: GPL-2.0-only
"""Control groups that last as long as the stack that is passed in."""

import errno
import os
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

from lib.servers import run, wait_until

ROOT = Path("/sys/fs/cgroup")


def remove(group: Path) -> None:
    """With its descendants, and the processes in them."""
    for child in filter(Path.is_dir, list(group.iterdir())):
        remove(child)

    # A member may fork meanwhile, and one with threads leaves the list before they leave the group.
    def try_removal() -> bool:
        for pid in (group / "cgroup.procs").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        try:
            group.rmdir()
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
        return not group.exists()

    wait_until(f"{group} is empty", try_removal)


def create(stack: ExitStack, name: str) -> Path:
    group = ROOT / name
    group.mkdir()
    stack.callback(remove, group)
    return group


def keep_controllers(stack: ExitStack) -> None:
    """Turns off again those that get enabled at the root of cgroup v2."""
    control = ROOT / "cgroup.subtree_control"
    before = control.read_text().split()
    stack.callback(lambda: control.write_text(
        " ".join(f"-{name}" for name in control.read_text().split() if name not in before)))


def v1_status(controller: str) -> dict[str, int]:
    """Empty if this kernel's cgroup v1 lacks the controller."""
    for line in Path("/proc/cgroups").read_text().splitlines():
        name, hierarchy, groups, _ = line.split()
        if name == controller:
            return {"hierarchy": int(hierarchy), "groups": int(groups)}
    return {}


def mount_v1(stack: ExitStack, controller: str) -> None:
    """Hides cgroup v2 behind a v1 hierarchy of this controller."""
    top = ROOT / controller

    def empty() -> None:
        for child in filter(Path.is_dir, list(top.iterdir())):
            remove(child)
        # Unmounted any earlier, the hierarchy would stay for good.
        wait_until("removed groups are freed", lambda: v1_status(controller)["groups"] == 1)

    run("mount", "-t", "tmpfs", "cgroup", ROOT)
    stack.callback(run, "umount", ROOT)
    top.mkdir()
    run("mount", "-t", "cgroup", "-o", controller, "cgroup", top)
    stack.callback(wait_until, "v1 is gone", lambda: not v1_status(controller)["hierarchy"])
    stack.callback(run, "umount", top)
    stack.callback(empty)
