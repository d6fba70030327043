/* SPDX-License-Identifier: GPL-2.0-only */
/* Differences in what sampling uses. */
#ifndef IXS_COMPAT_SAMPLING_H
#define IXS_COMPAT_SAMPLING_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "compat/compat.h"

#ifndef HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (callback))
#endif

/* Linux 5.11 added this. On PREEMPT_RT, any other irq_work runs in a thread. */
#ifdef IRQ_WORK_INIT_HARD
#define ixs_init_hard_irq_work(work, callback)	(*(work) = IRQ_WORK_INIT_HARD(callback))
#else
#define ixs_init_hard_irq_work(work, callback) \
	(init_irq_work(work, callback), atomic_set(&(work)->flags, IRQ_WORK_HARD_IRQ))
#endif

#ifndef HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode)		((inode)->i_mtime)
#endif

#endif
