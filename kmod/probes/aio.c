// SPDX-License-Identifier: GPL-2.0-only
/* Linux AIO has no tracepoints, so read the requests that io_submit() accepted. */
#include <linux/aio_abi.h>
#include <linux/compat.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "probes/file.h"
#include "probes/traced.h"

/* These bound the time with preemption off. */
#define MAX_REQUESTS_A_CALL	65536
#define MAX_IOVECS_A_CALL	65536
#define MAX_WALKS_A_CALL	1024
#define BATCH			16

struct submission {
	const struct ixs_target *target;
	bool short_pointers;
	unsigned long iovecs_left;
	unsigned int walks_left;
};

static noinline u64 vector_bytes(struct submission *submission, const struct iocb *request)
{
	size_t size = submission->short_pointers ? sizeof(struct compat_iovec) : sizeof(struct iovec);
	void __user *from = u64_to_user_ptr(request->aio_buf);
	u64 left = request->aio_nbytes, bytes = 0;
	union {
		struct iovec wide[BATCH];
		struct compat_iovec narrow[BATCH];
	} batch;

	if (left > submission->iovecs_left)
		return 0;
	submission->iovecs_left -= left;
	while (left) {
		unsigned int i, n = min_t(u64, left, BATCH);

		if (copy_from_user_nofault(&batch, from, n * size))
			break;
		for (i = 0; i < n; i++)
			bytes += submission->short_pointers ? batch.narrow[i].iov_len :
				 min_t(u64, batch.wide[i].iov_len, MAX_RW_COUNT);
		from += n * size;
		left -= n;
	}
	return bytes;
}

static void count_request(struct submission *submission, const struct iocb *request)
{
	struct ixs_file file = ixs_file_of(current, request->aio_fildes);
	u16 opcode = request->aio_lio_opcode;
	bool reads = opcode == IOCB_CMD_PREAD || opcode == IOCB_CMD_PREADV;
	bool traced = ixs_is_traced(submission->target->cpu);
	u64 bytes = request->aio_nbytes;

	switch (opcode) {
	case IOCB_CMD_PREADV:
	case IOCB_CMD_PWRITEV:
		bytes = vector_bytes(submission, request);
		fallthrough;
	case IOCB_CMD_PREAD:
	case IOCB_CMD_PWRITE:
		bytes = min_t(u64, bytes, MAX_RW_COUNT);
		ixs_count_io(submission->target, file, reads ? READ : WRITE, bytes);
		if (traced)
			ixs_trace_request_on(reads ? IXSTAT_OP_ASYNC_READ : IXSTAT_OP_ASYNC_WRITE,
					     request->aio_fildes, request->aio_offset, bytes,
					     &submission->walks_left);
		break;
	case IOCB_CMD_FSYNC:
	case IOCB_CMD_FDSYNC:
		ixs_count_on(submission->target, file.sb, IXSTAT_SYNCS);
		if (traced)
			ixs_trace_request_on(IXSTAT_OP_SYNC, request->aio_fildes,
					     opcode == IOCB_CMD_FDSYNC, 0, &submission->walks_left);
		break;
	}
}

/* Only the fields that we need. copy_from_user_nofault() would double the cost of a request. */
static bool read_request(struct iocb *request, void __user *pointer, bool short_pointers)
{
	struct iocb __user *from;
	u64 address;

	if (short_pointers ? get_user(address, (u32 __user *)pointer) :
			     get_user(address, (u64 __user *)pointer))
		return false;
	from = u64_to_user_ptr(address);
	if (!ixs_user_read_begin(from, sizeof(*from)))
		return false;
	unsafe_get_user(request->aio_lio_opcode, &from->aio_lio_opcode, fault);
	unsafe_get_user(request->aio_fildes, &from->aio_fildes, fault);
	unsafe_get_user(request->aio_buf, &from->aio_buf, fault);
	unsafe_get_user(request->aio_nbytes, &from->aio_nbytes, fault);
	unsafe_get_user(request->aio_offset, &from->aio_offset, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

/* The kernel has just read this memory, so it is in place unless the task took it away. */
void ixs_count_aio(const struct ixs_target *target, unsigned long requests, unsigned long n,
		   bool short_pointers)
{
	struct submission submission = { target, short_pointers, MAX_IOVECS_A_CALL, MAX_WALKS_A_CALL };
	size_t size = short_pointers ? sizeof(u32) : sizeof(u64);
	struct iocb request;

	if (unlikely(n > MAX_REQUESTS_A_CALL)) {
		ixs_count(target, IXSTAT_OTHER_IO, n - MAX_REQUESTS_A_CALL);
		n = MAX_REQUESTS_A_CALL;
	}
	pagefault_disable();
	for (; n; n--, requests += size) {
		if (read_request(&request, (void __user *)requests, short_pointers))
			count_request(&submission, &request);
		else
			ixs_count(target, IXSTAT_OTHER_IO, 1);
	}
	pagefault_enable();
}
