/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A bare sequence count. Writers have interrupts off and are kept apart by the
 * scheduler's locks, which the kernel's seqcount types cannot be told about.
 * A write always leaves the count even, so a reader can never be left spinning.
 */
#ifndef SATACCT_SEQUENCE_H
#define SATACCT_SEQUENCE_H

#include <linux/types.h>

struct sa_sequence {
	u32 count;
};

static __always_inline void sa_write_begin(struct sa_sequence *sequence)
{
	sequence->count |= 1;
	smp_wmb(); /* pairs with sa_read_retry() */
}

static __always_inline void sa_write_end(struct sa_sequence *sequence)
{
	smp_wmb(); /* pairs with sa_read_begin() */
	sequence->count = (sequence->count | 1) + 1;
	barrier();
}

static inline u32 sa_read_begin(const struct sa_sequence *sequence)
{
	u32 count;

	while ((count = READ_ONCE(sequence->count)) & 1)
		cpu_relax();
	smp_rmb();
	return count;
}

static inline bool sa_read_retry(const struct sa_sequence *sequence, u32 count)
{
	smp_rmb();
	return READ_ONCE(sequence->count) != count;
}

#endif
