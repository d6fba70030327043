/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of Linux 6.12 that the eBPF peer reads. libbpf finds their offsets at load. */
#ifndef BENCH_KERNEL_H
#define BENCH_KERNEL_H

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#define TASK_RUNNING	0
#define TASK_DEAD	0x80

#define LCB_F_READ	0x02
#define LCB_F_WRITE	0x04
#define LCB_F_MUTEX	0x20

/* In preempt_count: serving a soft interrupt, a hard one, or an NMI. */
#define IN_INTERRUPT	0xff0100

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
	unsigned long di, si, dx, r10, r8, orig_ax;
};

struct super_block {
	__u32 s_dev;
	unsigned long s_magic;
};

struct address_space {
	const struct address_space_operations *a_ops;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	struct address_space i_data;
};

struct file {
	struct inode *f_inode;
};

struct kiocb {
	struct file *ki_filp;
};

struct nameidata {
	struct inode *inode;
};

struct io_kiocb {
	struct file *file;
	__u8 opcode;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct rq {
	__u64 clock;
};

struct cfs_rq {
	struct rq *rq;
};

struct sched_entity {
	__u64 nr_migrations;
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	__u64 run_delay, last_queued;
};

struct task_struct {
	struct sched_entity se;
	struct sched_info sched_info;
	__u64 utime, stime;
	unsigned long min_flt, maj_flt;
	int pid, tgid;
	char comm[16];
	struct files_struct *files;
};

struct cpumask {
	unsigned long bits[128];
};

struct pcpu_hot {
	int preempt_count;
};

#pragma clang attribute pop

extern const struct pcpu_hot pcpu_hot __ksym;
extern const void empty_aops __ksym;
extern const void ram_aops __ksym;

void *bpf_rdonly_cast(const void *object, __u32 type) __ksym;

#endif
