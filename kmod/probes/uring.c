// SPDX-License-Identifier: GPL-2.0-only
/* io_uring requests, counted when they complete, for the task that submitted them. */
#include <linux/io_uring_types.h>
#include <trace/events/io_uring.h>

#include "probes/file.h"

#ifdef CONFIG_IO_URING

/* How io_uring/splice.c's struct io_splice begins. Only a descriptor is taken from it. */
struct splice_request {
	struct file *out;
	loff_t offset_out, offset_in;
	u64 length;
	int fd_in;
	unsigned int flags;
};

static struct ixs_file splice_source(struct io_kiocb *request)
{
	struct splice_request *splice = (void *)&request->cmd;

	if ((splice->flags & SPLICE_F_FD_IN_FIXED) || !current->files)
		return (struct ixs_file){};
	return ixs_file_of(current, splice->fd_in);
}

static void count_path(const struct ixs_payer *payer, int result, enum ixstat_counter counter)
{
	/* Requests complete in batches, so the last walk has to stand for them all. */
	struct super_block *sb = payer->tally->walked;

	if (counter == IXSTAT_OPENS && result > 0 && current->files)
		sb = ixs_file_of(current, result).sb;
	if (result >= 0 || result == -ENOENT)
		ixs_count_on(payer, sb, result < 0 ? IXSTAT_MISSES : counter);
}

/* Only for some opcodes does a request begin with a file. */
static void count_success(const struct ixs_payer *payer, struct io_kiocb *request, unsigned long result)
{
	switch (request->opcode) {
	case IORING_OP_READ:
	case IORING_OP_READV:
	case IORING_OP_READ_FIXED:
		ixs_count_io(payer, ixs_file_held(request->file), READ, result);
		break;
	case IORING_OP_SPLICE:
	case IORING_OP_TEE:
		ixs_count_io(payer, splice_source(request), READ, result);
		fallthrough;
	case IORING_OP_WRITE:
	case IORING_OP_WRITEV:
	case IORING_OP_WRITE_FIXED:
		ixs_count_io(payer, ixs_file_held(request->file), WRITE, result);
		break;
	case IORING_OP_SEND:
	case IORING_OP_SENDMSG:
	case IORING_OP_SEND_ZC:
	case IORING_OP_SENDMSG_ZC:
	case IORING_OP_RECV:
	case IORING_OP_RECVMSG:
		ixs_count(payer, IXSTAT_NET_IO, 1);
		break;
	case IORING_OP_FSYNC:
	case IORING_OP_SYNC_FILE_RANGE:
		ixs_count_on(payer, ixs_file_held(request->file).sb, IXSTAT_SYNCS);
		break;
	IXS_IF_URING_FTRUNCATE(case IORING_OP_FTRUNCATE:)
	case IORING_OP_FALLOCATE:
	case IORING_OP_FSETXATTR:
		ixs_count_on(payer, ixs_file_held(request->file).sb, IXSTAT_CHANGES);
		break;
	IXS_IF_URING_FUTEX(case IORING_OP_FUTEX_WAKE: ixs_count_futex_wake(payer, result);)
	}
}

static void count_request(const struct ixs_payer *payer, struct io_kiocb *request)
{
	int result = request->cqe.res;

	switch (request->opcode) {
	case IORING_OP_OPENAT:
	case IORING_OP_OPENAT2:
		count_path(payer, result, IXSTAT_OPENS);
		break;
	case IORING_OP_STATX:
		count_path(payer, result, IXSTAT_STATS);
		break;
	case IORING_OP_MKDIRAT:
	case IORING_OP_UNLINKAT:
	case IORING_OP_RENAMEAT:
	case IORING_OP_LINKAT:
	case IORING_OP_SYMLINKAT:
	case IORING_OP_SETXATTR:
		count_path(payer, result, IXSTAT_CHANGES);
		break;
	default:
		/* A zero-copy send completes twice. The second only gives its buffer back. */
		if (result >= 0 && !(request->cqe.flags & IORING_CQE_F_NOTIF))
			count_success(payer, request, min_t(u32, result, MAX_RW_COUNT));
	}
}

/* In the submitter, or in a worker that has its identity, and so its slots. */
static void complete_request(struct io_kiocb *request)
{
	struct ixs_payer payer = {};

	preempt_disable_notrace();
	if (request && ixs_by_task()) {
		payer.cpu = this_cpu_ptr(ixs_cpus);
		payer.tally = ixs_cpu_tally(payer.cpu, current);
		if (request->task != current)
			payer.credit = ixs_tally_credit(request->task);
		count_request(&payer, request);
	}
	preempt_enable_notrace();
}

static void on_complete(void *data, void *ring, void *request, u64 user_data, int result,
			unsigned int flags, u64 extra1, u64 extra2)
{
	complete_request(request);
}

/* The tracepoint is silent when the completion ring is full. */
static IXS_FUNCTION_PROBE(on_overflow, regs)
{
	complete_request((void *)ftrace_regs_get_argument(regs, 0));
}

int ixs_probe_uring(void)
{
	if (ixs_hook_function("io_req_cqe_overflow", on_overflow))
		pr_notice("io_uring completions that overflow their ring are not counted\n");
	return ixs_hook(io_uring_complete, on_complete);
}

#else
int ixs_probe_uring(void)
{
	return 0;
}
#endif
