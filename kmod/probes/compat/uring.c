// SPDX-License-Identifier: GPL-2.0-only
/* io_uring on kernels whose tracepoint for completions will not do. */
#include "probes/probes.h"

#if !defined(CONFIG_IO_URING) || !defined(HAVE_IO_URING_REQUESTS)

void ixs_probe_submissions(void)
{
}

void ixs_unprobe_submissions(void)
{
}

#endif
#if !defined(CONFIG_IO_URING)

int ixs_probe_uring(void)
{
	return 0;
}

#elif !defined(HAVE_IO_URING_REQUESTS)

/*
 * Before Linux 6.1, a completion does not say whose it is, nor what it did. So
 * only say who uses io_uring. The tracepoint's arguments changed often, and
 * none is needed. Task context.
 */
static void on_submit(void *data)
{
	preempt_disable();
	ixs_add(&ixs_cpu_tally(ixs_probe_cpu(data), current)->counts.of[IXS_UNMEASURED_WORD], 1);
	preempt_enable();
}

int ixs_probe_uring(void)
{
	pr_notice("io_uring requests are counted only as unmeasured\n");
	ixs_measured |= BIT_ULL(IXSTAT_UNMEASURED);
	return ixs_hook_tracepoint("io_uring_submit_sqe", on_submit, TRACEPOINT_DEFAULT_PRIO);
}

#else
#include "compat/uring.h"
#if !IXS_URING_HANDS_BACK

/* Set once both probes below are attached. */
static bool counting_posts __read_mostly;

bool ixs_uring_is_counted_when_posted(const struct io_kiocb *request)
{
	return READ_ONCE(counting_posts) && !(request->ctx->flags & IORING_SETUP_IOPOLL);
}

static void count_posted(struct io_kiocb *request)
{
	if (ixs_uring_is_counted_when_posted(request))
		ixs_uring_count(request);
}

/* Task context. */
static IXS_FUNCTION_PROBE(on_post, regs)
{
	count_posted((void *)ftrace_regs_get_argument(regs, 0));
}

/* Task context, with the ring's lock. */
static IXS_FUNCTION_PROBE(on_flush, regs)
{
	struct io_ring_ctx *ring = (void *)ftrace_regs_get_argument(regs, 0);
	struct io_wq_work_node *node;

	for (node = ring->submit_state.compl_reqs.first; node; node = node->next)
		count_posted(container_of(node, struct io_kiocb, comp_list));
}

/*
 * Linux 6.1 inlines the function that overflowing completions pass into its two
 * main callers, so requests are counted in those, whether they overflow or not.
 */
int ixs_hook_uring_posters(void)
{
	int err = ixs_hook_function("io_req_complete_post", on_post) ?:
		  ixs_hook_function("__io_submit_flush_completions", on_flush);

	WRITE_ONCE(counting_posts, !err);
	return err;
}

#endif
#endif
