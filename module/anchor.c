// SPDX-License-Identifier: GPL-2.0-only
/* When a CPU's ticks may stand in for a clock. The model is in anchor.h. */
#include <linux/irqflags.h>
#include <linux/time.h>

#include "anchor.h"

#define SPAN_NS NSEC_PER_MSEC
/* A slewed clock exceeds this, as does an interruption between the two reads. */
#define MOST_DRIFT_NS 100

u64 sa_tick_scale __read_mostly;

void sa_anchor_move(struct sa_anchor *anchor, u64 now)
{
	unsigned long flags;
	u64 offset, drift;

	if (now - anchor->at < SPAN_NS)
		return;
	offset = now - sa_ticks_ns(&sa_tick_scale);
	local_irq_save(flags);
	drift = min(offset - anchor->offset, anchor->offset - offset);
	anchor->span = drift <= MOST_DRIFT_NS && sa_ticks_steady() ? SPAN_NS :
								     0;
	anchor->offset = offset;
	anchor->at = now;
	local_irq_restore(flags);
}

void sa_anchors_init(void)
{
	sa_tick_scale = sa_ticks_scale();
}
