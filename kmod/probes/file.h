/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts calls on files, whichever route they took. Task context, preemption off. */
#ifndef IXS_FILE_H
#define IXS_FILE_H

#include <linux/fdtable.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/nospec.h>

#include "probes/probes.h"

/* Valid until preemption is on again. A descriptor that is not open has neither. */
struct ixs_file {
	struct super_block *sb;
	struct inode *inode;	/* a pipe's may be freed already: look at sb first */
};

/* Who a call counts for: the CPU, and its running task unless there is a credit. */
struct ixs_payer {
	struct ixs_cpu *cpu;
	struct ixs_tally *tally;
	const struct ixs_identity *identity;	/* whose mount row */
	atomic64_t *credit;
};

/* Good until the CPU's tally is refreshed. */
static __always_inline struct ixs_payer ixs_payer_on(struct ixs_cpu *cpu)
{
	return (struct ixs_payer){ cpu, cpu->tally, &cpu->tally->identity };
}

enum ixs_file_type {
	IXS_FILE_DATA,
	IXS_FILE_PIPE,
	IXS_FILE_SOCKET,
	IXS_FILE_OTHER,
};

static __always_inline struct ixs_file ixs_file_held(struct file *file)
{
	return file ? (struct ixs_file){ file_inode(file)->i_sb, file_inode(file) } :
		      (struct ixs_file){};
}

/*
 * What is behind @fd, without the atomics of a reference. Another thread may
 * close the descriptor at any moment, and its struct file may be used again at
 * once. If the file is still installed after we read it, its mount and inode
 * were in use during this RCU section, and only a pipe's inode is freed sooner.
 */
static __always_inline struct ixs_file ixs_file_in(struct files_struct *files, u32 descriptor,
						   bool may_close)
{
	struct fdtable *table = rcu_dereference_sched(files->fdt);
	unsigned long fd = descriptor;
	struct file __rcu **slot;
	struct vfsmount *mount;
	struct inode *inode;
	struct file *file;

	if (unlikely(fd >= table->max_fds))
		return (struct ixs_file){};
	slot = &table->fd[array_index_nospec(fd, table->max_fds)];
	file = rcu_dereference_sched(*slot);
	if (unlikely(!file))
		return (struct ixs_file){};
	mount = READ_ONCE(file->f_path.mnt);
	inode = READ_ONCE(file->f_inode);
	if (!may_close)
		return (struct ixs_file){ mount->mnt_sb, inode };

	smp_rmb();	/* pairs with the release that installs a file */
	if (unlikely(rcu_access_pointer(*slot) != file || rcu_access_pointer(files->fdt) != table))
		return (struct ixs_file){};
	smp_rmb();	/* it may have been closed, cleared and installed again */
	if (unlikely(READ_ONCE(file->f_path.mnt) != mount || READ_ONCE(file->f_inode) != inode ||
		     !mount || !inode))
		return (struct ixs_file){};
	return (struct ixs_file){ mount->mnt_sb, inode };
}

/* For the running task, which needs no second look unless it shares its descriptors. */
static __always_inline struct ixs_file ixs_file_of(struct task_struct *task, u32 descriptor)
{
	struct files_struct *files = task->files;

	if (atomic_read_acquire(&files->count) == 1)
		return ixs_file_in(files, descriptor, false);
	return ixs_file_in(files, descriptor, true);
}

/*
 * Files that hold data have a way to cache it, which those of /proc and its
 * like lack. That holds for file systems unknown to us too. kernfs and configfs
 * borrow ramfs's way, and never use it.
 */
static __always_inline enum ixs_file_type ixs_file_type(struct ixs_file file)
{
	const struct address_space_operations *ops;

	if (!file.sb)
		return IXS_FILE_OTHER;
	if (file.sb->s_magic == PIPEFS_MAGIC || S_ISFIFO(file.inode->i_mode))
		return IXS_FILE_PIPE;
	if (S_ISSOCK(file.inode->i_mode))
		return IXS_FILE_SOCKET;
	if (S_ISBLK(file.inode->i_mode))
		return IXS_FILE_DATA;
	ops = file.inode->i_data.a_ops;
	if (!S_ISREG(file.inode->i_mode) || ops == &empty_aops || IS_ANON_FILE(file.inode) ||
	    (ixs_are_ram_aops(ops) && file.sb->s_magic != RAMFS_MAGIC))
		return IXS_FILE_OTHER;
	return IXS_FILE_DATA;
}

static __always_inline void ixs_pay(const struct ixs_payer *payer, unsigned long word, u64 n)
{
	if (payer->credit)
		atomic64_add(n, &payer->credit[word]);
	else
		ixs_add(&payer->tally->counts.words[word], n);
}

static __always_inline void ixs_count(const struct ixs_payer *payer, enum ixstat_counter counter, u64 n)
{
	ixs_pay(payer, counter, n);
	ixs_add(&payer->cpu->counts[counter], n);
}

static __always_inline void ixs_count_in_slot(const struct ixs_payer *payer, struct ixs_slot *slot,
					      enum ixstat_counter counter)
{
	ixs_count(payer, counter, 1);
	ixs_add(&slot->counts.of[counter], 1);
}

static __always_inline void ixs_count_data(const struct ixs_payer *payer, struct ixs_slot *slot, int way,
					   unsigned long bytes)
{
	enum ixstat_counter volume = way == READ ? IXSTAT_READ_BYTES : IXSTAT_WRITE_BYTES;
	unsigned long bin = way * IXSTAT_SIZE_BINS + __fls(2 * bytes + 1);

	static_assert(BIT_ULL(IXSTAT_SIZE_BINS - 1) > MAX_RW_COUNT);
	ixs_pay(payer, IXS_NR_TASK_COUNTERS + bin, 1);
	ixs_pay(payer, volume, bytes);
	ixs_add(&payer->cpu->counts[way == READ ? IXSTAT_READS : IXSTAT_WRITES], 1);
	ixs_add(&slot->counts.sizes[bin], 1);
	ixs_add(&slot->counts.of[volume], bytes);
	if (bytes && (u32)bytes < READ_ONCE(ixs_params.small_bytes))
		ixs_count_in_slot(payer, slot, way == READ ? IXSTAT_SMALL_READS : IXSTAT_SMALL_WRITES);
}

/* Returns false, having counted nothing, unless the case is a common one. */
static __always_inline bool ixs_count_io_quickly(const struct ixs_payer *payer,
						 struct ixs_file file, int way, long bytes)
{
	struct ixs_slot *slot = ixs_slot_recent(&payer->cpu->slots, data_sb, file.sb);

	if (likely(slot && S_ISREG(file.inode->i_mode)))
		ixs_count_data(payer, slot, way, bytes);
	else if (unlikely(!file.sb))
		return false;
	else if (file.sb->s_magic == PIPEFS_MAGIC)
		ixs_count(payer, IXSTAT_PIPE_IO, 1);
	else if (file.sb->s_magic == SOCKFS_MAGIC)
		ixs_count(payer, IXSTAT_NET_IO, 1);
	else
		return false;
	return true;
}

/* Herds are kept apart, or the single wake-ups that follow one would hide its size. */
static __always_inline void ixs_count_futex_wake(const struct ixs_payer *payer, unsigned long woken)
{
	ixs_count(payer, IXSTAT_FUTEX_WAKES, 1);
	ixs_count(payer, IXSTAT_FUTEX_WOKEN, woken);
	if (woken > 1) {
		ixs_count(payer, IXSTAT_HERDS, 1);
		ixs_count(payer, IXSTAT_HERD_WOKEN, woken);
	}
}

/* One read or write of anything. */
void ixs_count_io(const struct ixs_payer *payer, struct ixs_file file, int way, unsigned long bytes);

/* One call of another kind. @sb may be any pointer at all. */
void ixs_count_on(const struct ixs_payer *payer, struct super_block *sb, enum ixstat_counter counter);

void ixs_count_aio(const struct ixs_payer *payer, unsigned long requests, unsigned long n,
		   bool short_pointers);

/* Where the running task's last path led, or NULL. It answers once. */
static __always_inline struct super_block *ixs_take_walked(struct ixs_tally *tally)
{
	struct super_block *sb = tally->walked;

	tally->walked = NULL;
	return sb;
}

#endif
