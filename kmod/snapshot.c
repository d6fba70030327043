// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>

#include "collect.h"
#include "filesystem.h"
#include "snapshot.h"
#include "spill.h"
#include "subscribers.h"
#include "watch.h"

/* The measured counters that one kind of row carries. */
struct selection {
	enum ixstat_scope scope;
	unsigned int length;
	u8 counters[IXSTAT_NR_COUNTERS], attrs[IXSTAT_NR_COUNTERS];
};

static struct selection on_task = { IXSTAT_ON_TASK }, on_mount = { IXSTAT_ON_MOUNT };
static struct selection on_cpu = { IXSTAT_ON_CPU }, on_public_cpu = { IXSTAT_ON_PUBLIC_CPU };

static u64 load_id, load_ns;

#define COUNTER(id, key, number, heading, unit, scope, text) { number, IXSTAT_SCOPE_##scope },

static void select_counters(struct selection *selection)
{
	static const struct {
		u8 attr, scope;
	} counters[] = { IXSTAT_COUNTERS(COUNTER) };
	enum ixstat_counter counter;

	for (counter = 0; counter < IXSTAT_NR_COUNTERS; counter++)
		if ((counters[counter].scope & selection->scope) && (ixs_measured & BIT_ULL(counter))) {
			selection->counters[selection->length] = counter;
			selection->attrs[selection->length++] = counters[counter].attr;
		}
}

/* Once the probes are attached. @began_ns is when that started. */
void ixs_snapshots_init(u64 began_ns)
{
	load_id = get_random_u64() >> 16;	/* awk and JavaScript keep 53 bits */
	load_ns = began_ns;
	select_counters(&on_task);
	select_counters(&on_mount);
	select_counters(&on_cpu);
	select_counters(&on_public_cpu);
}

bool ixs_reader_admitted(const struct ixs_reader *reader)
{
	return reader->privileged || READ_ONCE(ixs_params.unprivileged);
}

/* The opener is judged, so that no set-uid program can be tricked into reading. */
void ixs_reader_get(struct ixs_reader *reader, struct file *opened)
{
	reader->privileged = file_ns_capable(opened, &init_user_ns, CAP_PERFMON);
	reader->cred = get_cred(opened->f_cred);
	reader->pid_ns = get_pid_ns(task_active_pid_ns(current));
}

void ixs_reader_put(struct ixs_reader *reader)
{
	put_cred(reader->cred);
	put_pid_ns(reader->pid_ns);
}

bool ixs_row_visible(const struct ixs_row *row, const struct ixs_reader *reader)
{
	if (!ixs_reader_admitted(reader))
		return false;
	if (row->kind == IXSTAT_KIND_CPU)
		return true;
	if (!reader->privileged && !uid_eq(row->identity.owner, reader->cred->euid))
		return false;
	if (row->identity.pid)
		return pid_nr_ns(row->identity.pid, reader->pid_ns);
	/* Root's sums hold everyone's set-uid programs, which a container's root must not see. */
	return reader->privileged || reader->pid_ns == &init_pid_ns ||
	       !uid_eq(row->identity.owner, GLOBAL_ROOT_UID);
}

static u64 cgroup_of(const struct ixs_row *row)
{
	return row->identity.pid ? row->cgroup_id : ixs_identity_cgroup_id(&row->identity);
}

static bool wanted(const struct ixs_row *row, const struct ixs_snapshot *snapshot)
{
	const struct ixs_filter *filter = &snapshot->filter;
	struct pid *pid = row->identity.pid;

	if (filter->cgroup && row->kind != IXSTAT_KIND_CPU && cgroup_of(row) != filter->cgroup)
		return false;
	if (filter->pid && pid && pid_nr_ns(pid, snapshot->reader.pid_ns) != filter->pid)
		return false;
	return ixs_row_visible(row, &snapshot->reader);
}

static void write_counters(struct ixs_sink *sink, const u64 *counts,
			   const struct selection *selection)
{
	u64 values[IXSTAT_NR_COUNTERS];
	unsigned int i;

	for (i = 0; i < selection->length; i++)
		values[i] = counts[selection->counters[i]];
	sink->counters(sink, selection->attrs, values, selection->length);
}

/* Returns how many bins are in use, up to the last that is not empty. */
static unsigned int sum_bins(const u64 *bins, u64 *sum)
{
	unsigned int bin, used = IXSTAT_SIZE_BINS;

	while (used && !bins[used - 1])
		used--;
	for (*sum = 0, bin = 0; bin < used; bin++)
		*sum += bins[bin];
	return used;
}

static void write_counts(struct ixs_sink *sink, const struct ixs_row *row)
{
	const struct ixs_counts *counts = &row->counts;
	unsigned int read_bins, write_bins;
	u64 of[IXSTAT_NR_COUNTERS];

	memcpy(of, counts->of, sizeof(counts->of));
	of[IXSTAT_UNMEASURED] = counts->of[IXS_UNMEASURED_WORD];
	read_bins = sum_bins(counts->sizes[READ], &of[IXSTAT_READS]);
	write_bins = sum_bins(counts->sizes[WRITE], &of[IXSTAT_WRITES]);
	write_counters(sink, of, row->identity.of_mount ? &on_mount : &on_task);
	if (ixs_measured & BIT_ULL(IXSTAT_READS)) {
		sink->sizes(sink, IXSTAT_A_READ_SIZES, counts->sizes[READ], read_bins);
		sink->sizes(sink, IXSTAT_A_WRITE_SIZES, counts->sizes[WRITE], write_bins);
	}
}

static void write_waiting(struct ixs_sink *sink, const struct ixs_row *row)
{
	unsigned int i;

	for (i = 0; i < IXS_NR_WAITS; i++)
		sink->number(sink, IXSTAT_A_LAT_WAITING + i, row->waiting[i]);
	if (row->kind == IXSTAT_KIND_TASK)
		sink->number(sink, IXSTAT_A_WAIT_SINCE_NS, row->wait ? row->wait_since_ns : 0);
}

static uid_t uid_for(const struct ixs_row *row, const struct ixs_reader *reader)
{
	return from_kuid_munged(reader->cred->user_ns, row->identity.owner);
}

static void write_cpu(struct ixs_sink *sink, const struct ixs_row *row,
		      const struct ixs_reader *reader)
{
	sink->number(sink, IXSTAT_A_CPU, row->cpu);
	write_counters(sink, row->counts.words, reader->privileged ? &on_cpu : &on_public_cpu);
	sink->number(sink, IXSTAT_A_ONLINE, !row->exited);
}

static void write_task_or_process(struct ixs_sink *sink, const struct ixs_row *row,
				  const struct ixs_reader *reader)
{
	if (row->kind == IXSTAT_KIND_TASK)
		sink->number(sink, IXSTAT_A_TID, pid_nr_ns(row->identity.tid, reader->pid_ns));
	sink->number(sink, IXSTAT_A_PID, pid_nr_ns(row->identity.pid, reader->pid_ns));
	sink->number(sink, IXSTAT_A_SERIAL, row->serial);
	sink->number(sink, IXSTAT_A_UID, uid_for(row, reader));
	sink->number(sink, IXSTAT_A_EXITED, row->exited);
	sink->text(sink, IXSTAT_A_COMM, row->comm);
	write_counts(sink, row);
	sink->number(sink, IXSTAT_A_CGROUP, row->cgroup_id);
	write_waiting(sink, row);
}

static void write_cgroup(struct ixs_sink *sink, const struct ixs_row *row,
			 const struct ixs_reader *reader)
{
	static char path[PATH_MAX];	/* under ixs_table_lock */

	/* A longer path comes back cut short, which is all that we could do with it. */
	if (row->identity.cgroup)
		kernfs_path(row->identity.cgroup, path, sizeof(path));
	sink->number(sink, IXSTAT_A_ID, cgroup_of(row));
	sink->number(sink, IXSTAT_A_UID, uid_for(row, reader));
	sink->text(sink, IXSTAT_A_PATH, row->identity.cgroup ? path : "(other)");
	write_counts(sink, row);
	sink->number(sink, IXSTAT_A_SERIAL, row->serial);
	sink->number(sink, IXSTAT_A_EXITED, row->exited);
	write_waiting(sink, row);
}

static void write_mount(struct ixs_sink *sink, const struct ixs_row *row,
			const struct ixs_reader *reader)
{
	static const struct ixs_filesystem unknown = { .type = "unknown" };
	const struct ixs_filesystem *filesystem = row->identity.filesystem ?: &unknown;
	char dev[24];

	snprintf(dev, sizeof(dev), "%u:%u", MAJOR(filesystem->dev), MINOR(filesystem->dev));
	sink->number(sink, IXSTAT_A_CGROUP, cgroup_of(row));
	sink->number(sink, IXSTAT_A_UID, uid_for(row, reader));
	sink->number(sink, IXSTAT_A_SERIAL, filesystem->serial);
	sink->text(sink, IXSTAT_A_DEV, dev);
	sink->text(sink, IXSTAT_A_FSTYPE, filesystem->type);
	write_counts(sink, row);
	sink->number(sink, IXSTAT_A_EXITED, row->exited);
	sink->number(sink, IXSTAT_A_FSID, filesystem->fsid);
	sink->number(sink, IXSTAT_A_MOUNTED, !!READ_ONCE(filesystem->sb));
}

/* Returns whether the row fitted. */
bool ixs_row_write(const struct ixs_row *row, const struct ixs_reader *reader,
		   struct ixs_sink *sink)
{
	lockdep_assert_held(&ixs_table_lock);
	sink->begin(sink, row->kind);
	if (row->kind == IXSTAT_KIND_CPU)
		write_cpu(sink, row, reader);
	else if (row->kind == IXSTAT_KIND_CGROUP)
		write_cgroup(sink, row, reader);
	else if (row->kind == IXSTAT_KIND_MOUNT)
		write_mount(sink, row, reader);
	else
		write_task_or_process(sink, row, reader);
	return sink->end(sink);
}

static bool write_meta(struct ixs_sink *sink)
{
	sink->begin(sink, IXSTAT_KIND_META);
	sink->number(sink, IXSTAT_A_VERSION, IXSTAT_VERSION);
	sink->number(sink, IXSTAT_A_TIME_NS, ixs_table_stats.now_ns);
	sink->number(sink, IXSTAT_A_LOAD_ID, load_id);
	sink->number(sink, IXSTAT_A_SMALL_BYTES, READ_ONCE(ixs_params.small_bytes));
	sink->number(sink, IXSTAT_A_UNTRACKED, ixs_tally_untracked());
	sink->number(sink, IXSTAT_A_OVERFLOWED, ixs_table_stats.overflowed + ixs_spills_overflowed());
	sink->number(sink, IXSTAT_A_EVICTED, ixs_table_stats.evicted);
	sink->number(sink, IXSTAT_A_EXPIRED, ixs_table_stats.expired);
	sink->number(sink, IXSTAT_A_LOAD_NS, load_ns);
	return sink->end(sink);
}

/* The cursor counts through the 64-bit calls, and then the 32-bit ones. */
static bool write_syscalls(struct ixs_snapshot *snapshot, struct ixs_sink *sink)
{
	struct ixs_watch *watch = ixs_subscribers_watch(snapshot->socket);

	for (; watch && snapshot->next_serial < 2 * IXS_NR_SYSCALLS; snapshot->next_serial++) {
		bool is_32 = snapshot->next_serial >= IXS_NR_SYSCALLS;
		unsigned int nr = snapshot->next_serial % IXS_NR_SYSCALLS;
		struct ixs_call_counts counts = ixs_watch_read(watch, is_32, nr);

		if (!counts.calls)
			continue;
		sink->begin(sink, IXSTAT_KIND_SYSCALL);
		sink->number(sink, IXSTAT_A_ABI, is_32 ? 32 : 64);
		sink->number(sink, IXSTAT_A_NR, nr);
		sink->number(sink, IXSTAT_A_SYSCL, counts.calls);
		sink->number(sink, IXSTAT_A_ERRORS, counts.errors);
		if (!sink->end(sink))
			return false;
	}
	return true;
}

/* Returns whether the rest of this kind fitted. */
static bool write_kind(struct ixs_snapshot *snapshot, struct ixs_sink *sink)
{
	const struct ixs_filter *filter = &snapshot->filter;
	struct ixs_row *row;

	if (snapshot->kind == IXSTAT_KIND_META) {
		ixs_collect();
		/* Leaving out younger rows is what ends a snapshot in a fork storm. */
		snapshot->last_serial = ixs_table_stats.last_serial;
		return write_meta(sink);
	}
	if (filter->kinds && !(filter->kinds & BIT(snapshot->kind)))
		return true;
	if (snapshot->kind == IXSTAT_KIND_SYSCALL)
		return write_syscalls(snapshot, sink);

	for (row = ixs_row_from(snapshot->kind, snapshot->next_serial);
	     row && row->serial <= snapshot->last_serial; row = ixs_row_next(row)) {
		if (row->changed_ns <= filter->since_ns || !wanted(row, snapshot))
			continue;
		if (!ixs_row_write(row, &snapshot->reader, sink)) {
			snapshot->next_serial = row->serial;
			return false;
		}
	}
	return true;
}

/* Writes rows until the sink is full or the snapshot is done. */
int ixs_snapshot_stream(struct ixs_snapshot *snapshot, struct ixs_sink *sink)
{
	if (!ixs_reader_admitted(&snapshot->reader))
		return -EPERM;
	if (mutex_lock_killable(&ixs_table_lock))
		return -EINTR;
	while (!ixs_snapshot_done(snapshot) && write_kind(snapshot, sink)) {
		snapshot->kind++;
		snapshot->next_serial = 0;
	}
	if (!ixs_snapshot_done(snapshot) && snapshot->kind >= IXSTAT_KIND_CGROUP)
		ixs_table_stats.mid_read_ns = ixs_table_stats.now_ns;
	mutex_unlock(&ixs_table_lock);
	return 0;
}
