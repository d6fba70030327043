# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # run puts the variables before this
# Process 1 of the guest, after init: runs the command, reports, and powers off.
export PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/run/scratch TMPDIR=/run/scratch
export IXSTAT_GUEST=$series PYTHONDONTWRITEBYTECODE=1

# The host may have no /lib/modules to mount the guest's over.
mkdir /run/bin
printf '#!/bin/sh\nexec /sbin/modprobe -d %q "$@"\n' "$kernel" >/run/bin/modprobe
chmod +x /run/bin/modprobe
echo /run/bin/modprobe >/proc/sys/kernel/modprobe

exec 3>"$output"
stty -F "$output" -opost
(cd "$directory" && exec bash -c "$command") </dev/null >&3 2>&3 3>&-
status=$?
stty -F "$output" -opost # waits for the output to drain

echo "<0>$token status=$status tainted=$(</proc/sys/kernel/tainted)" >/dev/kmsg
/run/busybox poweroff -f
