/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides when the running task is sampled. The functions for probes need preemption off. */
#ifndef IXS_SAMPLER_H
#define IXS_SAMPLER_H

#include <linux/sched.h>

#include "ixstat_trace.h"

struct ixs_trace;

/* For the worker, while any trace takes samples. */
int ixs_sampler_attach(void);
void ixs_sampler_detach(void);

/* Starts on the CPUs whose tasks a trace has found running, since those may never switch. May sleep. */
void ixs_sampler_find_running(const struct ixs_trace *trace);

/* For a traced task that is on this CPU, or about to be. Interrupts off. */
void ixs_sampler_start(struct task_struct *task);

/* For the running task, which is traced. Any context but NMI. */
void ixs_sample_events(enum ixstat_sample_kind kind, u64 count);

/* For the running task, at the return of a 64-bit mmap(). */
void ixs_sampler_mapped(struct pt_regs *regs, long result);

#endif
