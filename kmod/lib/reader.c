// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/pid_namespace.h>

#include "lib/reader.h"

/* The opener is judged, so that no set-uid program can be tricked into reading. */
void ixs_reader_get(struct ixs_reader *reader, struct file *opened)
{
	reader->privileged = file_ns_capable(opened, &init_user_ns, CAP_PERFMON);
	reader->cred = get_cred(opened->f_cred);
	reader->account = ixs_account_of(reader->cred);
	reader->pid_ns = get_pid_ns(task_active_pid_ns(current));
}

void ixs_reader_put(struct ixs_reader *reader)
{
	put_cred(reader->cred);
	put_pid_ns(reader->pid_ns);
}
