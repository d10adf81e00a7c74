/* SPDX-License-Identifier: GPL-2.0-only */
/* A stack capture, from START to its file's close. See <satacct/capture.h>. */
#ifndef SATACCT_MODULE_CAPTURE_H
#define SATACCT_MODULE_CAPTURE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/wait.h>

#include <satacct/capture.h>

#include "ring.h"
#include "space.h"
#include "thread.h"

/* Room for the frames of the interrupt that takes the stack, as well. */
#define SA_RAW_FRAMES (SATACCT_KERNEL_FRAMES + 24)

/* Its CPU alone touches this, with interrupts off; the reader, only `ring`. */
struct sa_capture_cpu {
	/* Short waits add up here, and the one that fills a period is sampled. */
	u64 credit_ns;
	u32 jitter; /* stretches that period, in 256ths, against aliasing */
	u32 random;
	struct sa_ring ring; /* without data, this CPU is not sampled */

	struct sa_capture *capture;
	unsigned int number;
	struct hrtimer timer;
	/* A sampled wait, until the interrupt that takes its stacks. */
	struct irq_work stack_work;
	const struct sa_thread *pending_thread;
	struct satacct_sample pending;
	unsigned long frames[SA_RAW_FRAMES];
};

struct sa_capture {
	/* Fixed at START. */
	struct sa_capture_cpu __percpu *cpus;
	struct pid *reader, *only; /* processes; we hold references */
	unsigned int slot;
	u32 serial;
	u32 largest_record;
	u32 plain_causes; /* it takes such waits whole, whatever their length */
	struct sa_spaces *spaces;
	struct satacct_capture asked;

	/* The pace: T, and the samples taken since it was last steered. */
	atomic64_t period_ns;
	atomic_t samples, alarm_at;
	u64 steered_at;

	atomic64_t lost_samples, lost_ns[SATACCT_STATES];

	/* The reader's. */
	bool stopped;
	u64 stopped_at;
	struct list_head open_waits;
};

/* Wakes a slot's reader. Several CPUs can be ringing as a capture goes. */
struct sa_doorbell {
	struct irq_work work;
	wait_queue_head_t readers;
};

extern struct sa_doorbell sa_doorbells[SA_CAPTURES];

/* A bit for each slot of sa_captures that probes are to look at. */
extern unsigned long sa_capturing;
extern struct sa_capture *sa_captures[SA_CAPTURES];

/* Process context, and one at a time for a capture. */
struct sa_capture *sa_capture_start(const struct satacct_capture *asked);
int sa_capture_set_rate(struct sa_capture *capture, u32 samples_per_second);
void sa_capture_stop(struct sa_capture *capture);
void sa_capture_destroy(struct sa_capture *capture);

/* At load: finds out what this kernel allows. */
void sa_captures_init(void);
void sa_captures_exit(void);

/* Whether the capture's filters let the thread through. */
static __always_inline bool sa_capture_watches(const struct sa_capture *capture,
					       const struct sa_thread *thread)
{
	if (thread->tgid == capture->reader ||
	    (capture->only && thread->tgid != capture->only))
		return false;
	if (capture->asked.flags & SATACCT_CAPTURE_CHILDREN &&
	    thread->sampling.lineage[capture->slot] != capture->serial)
		return false;
	return !(READ_ONCE(READ_ONCE(thread->group)->unselected) &
		 BIT(capture->slot));
}

/* Whether there is enough in a CPU's buffer to wake the reader for. */
static inline bool sa_capture_cpu_readable(const struct sa_capture_cpu *cpu)
{
	const bool prompt = cpu->capture->asked.flags & SATACCT_CAPTURE_PROMPT;

	return sa_ring_used(&cpu->ring) > (prompt ? 0 : cpu->ring.size / 4);
}

#endif
