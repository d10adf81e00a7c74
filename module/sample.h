/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a capture's records. */
#ifndef SATACCT_SAMPLE_H
#define SATACCT_SAMPLE_H

#include "capture.h"
#include "compat/stack.h"

/* A record that STOP made, for the reader to fetch and kfree(). */
struct sa_open_wait {
	struct list_head node;
	struct satacct_sample sample;
	struct satacct_registers registers;
};

u32 sa_sample_largest(const struct satacct_capture *asked);

/* Says who and when. Both the thread and the task may be NULL. */
void sa_sample_begin(struct satacct_sample *sample,
		     const struct sa_capture *capture,
		     enum satacct_sample_kind kind,
		     const struct sa_thread *thread,
		     const struct task_struct *task, u64 now);
void sa_sample_set_wait(struct satacct_sample *sample,
			const struct sa_wait *wait);

/*
 * Both run with interrupts off, on the CPU whose buffer they write. The first
 * adds the current task's stacks.
 */
void sa_sample_write(struct sa_capture_cpu *cpu,
		     const struct satacct_sample *sample,
		     struct sa_vantage from);
void sa_record_write(struct sa_capture_cpu *cpu,
		     const struct satacct_record_header *record);

/* Process context. */
void sa_open_waits_gather(struct sa_capture *capture);
void sa_open_waits_free(struct sa_capture *capture);

#endif
