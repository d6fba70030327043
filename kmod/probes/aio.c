// SPDX-License-Identifier: GPL-2.0-only
/* Linux AIO has no tracepoints, so read the requests that io_submit() accepted. */
#include <linux/compat.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "probes/aio.h"
#include "probes/file.h"

#define BATCH	16

static noinline u64 vector_bytes(const struct iocb *request, bool short_pointers,
				 unsigned long *iovecs_left)
{
	size_t size = short_pointers ? sizeof(struct compat_iovec) : sizeof(struct iovec);
	void __user *from = u64_to_user_ptr(request->aio_buf);
	u64 left = request->aio_nbytes, bytes = 0;
	union {
		struct iovec wide[BATCH];
		struct compat_iovec narrow[BATCH];
	} batch;

	if (left > *iovecs_left)
		return 0;
	*iovecs_left -= left;
	while (left) {
		unsigned int i, n = min_t(u64, left, BATCH);

		if (copy_from_user_nofault(&batch, from, n * size))
			break;
		for (i = 0; i < n; i++)
			bytes += short_pointers ? batch.narrow[i].iov_len :
				 min_t(u64, batch.wide[i].iov_len, MAX_RW_COUNT);
		from += n * size;
		left -= n;
	}
	return bytes;
}

u64 ixs_aio_bytes(const struct iocb *request, bool short_pointers, unsigned long *iovecs_left)
{
	u64 bytes = request->aio_nbytes;

	if (request->aio_lio_opcode == IOCB_CMD_PREADV || request->aio_lio_opcode == IOCB_CMD_PWRITEV)
		bytes = vector_bytes(request, short_pointers, iovecs_left);
	return min_t(u64, bytes, MAX_RW_COUNT);
}

/* Only the fields that we need. copy_from_user_nofault() would double the cost of a request. */
static u64 read_request(struct iocb *request, void __user *pointer, bool short_pointers)
{
	struct iocb __user *from;
	u64 address;

	if (short_pointers ? get_user(address, (u32 __user *)pointer) :
			     get_user(address, (u64 __user *)pointer))
		return 0;
	from = u64_to_user_ptr(address);
	if (!ixs_user_read_begin(from, sizeof(*from)))
		return 0;
	unsafe_get_user(request->aio_lio_opcode, &from->aio_lio_opcode, fault);
	unsafe_get_user(request->aio_fildes, &from->aio_fildes, fault);
	unsafe_get_user(request->aio_buf, &from->aio_buf, fault);
	unsafe_get_user(request->aio_nbytes, &from->aio_nbytes, fault);
	unsafe_get_user(request->aio_offset, &from->aio_offset, fault);
	user_read_access_end();
	return address;
fault:
	user_read_access_end();
	return 0;
}

u64 ixs_aio_read(struct iocb *request, unsigned long requests, unsigned int index, bool short_pointers)
{
	size_t size = short_pointers ? sizeof(u32) : sizeof(u64);
	u64 address;

	pagefault_disable();
	address = read_request(request, (void __user *)(requests + index * size), short_pointers);
	pagefault_enable();
	return address;
}

/* The kernel has just read this memory, so it is in place unless the task took it away. */
void ixs_count_aio(const struct ixs_target *target, unsigned long requests, unsigned long n,
		   bool short_pointers)
{
	unsigned long iovecs_left = IXS_MAX_AIO_IOVECS;
	struct ixs_file file;
	struct iocb request;
	enum ixstat_op op;
	unsigned int i;

	if (unlikely(n > IXS_MAX_AIO_REQUESTS)) {
		ixs_count(target, IXSTAT_OTHER_IO, n - IXS_MAX_AIO_REQUESTS);
		n = IXS_MAX_AIO_REQUESTS;
	}
	for (i = 0; i < n; i++) {
		if (!ixs_aio_read(&request, requests, i, short_pointers)) {
			ixs_count(target, IXSTAT_OTHER_IO, 1);
			continue;
		}
		op = ixs_aio_op(&request);
		file = ixs_file_of(current, request.aio_fildes);
		if (op == IXSTAT_OP_SYNC)
			ixs_count_on(target, file.sb, IXSTAT_SYNCS);
		else if (op != IXSTAT_NR_OPS)
			ixs_count_io(target, file, op == IXSTAT_OP_ASYNC_READ ? READ : WRITE,
				     ixs_aio_bytes(&request, short_pointers, &iovecs_left));
	}
}
