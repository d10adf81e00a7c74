/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters that one CPU writes and any reads, at each architecture's least cost. */
#ifndef SATACCT_COMPAT_COUNT_H
#define SATACCT_COMPAT_COUNT_H

#include <linux/atomic.h>
#include <linux/irqflags.h>
#include <linux/preempt.h>

/* With interrupts off, or between the next two. No reader sees half a value. */
static __always_inline void sa_count(atomic64_t *counter, u64 amount)
{
#if defined(CONFIG_X86_64) && !defined(CONFIG_KASAN) /* which cannot see asm */
	asm volatile("addq %1, %0" : "+m"(counter->counter) : "er"(amount));
#elif defined(CONFIG_64BIT) && !defined(CONFIG_X86_64)
	counter->counter += amount;
#else
	atomic64_add(amount, counter);
#endif
}

/* On x86-64 an addition is one instruction, which no interrupt can split. */
static __always_inline unsigned long sa_counting_begin(void)
{
	unsigned long flags = 0;

	if (IS_ENABLED(CONFIG_X86_64))
		preempt_disable_notrace();
	else
		local_irq_save(flags);
	return flags;
}

static __always_inline void sa_counting_end(unsigned long flags)
{
	if (IS_ENABLED(CONFIG_X86_64))
		preempt_enable_notrace();
	else
		local_irq_restore(flags);
}

#endif
