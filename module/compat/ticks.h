/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPU's own counter, where it is cheaper to read than the kernel's clocks. */
#ifndef SATACCT_COMPAT_TICKS_H
#define SATACCT_COMPAT_TICKS_H

#include <linux/types.h>

#ifdef CONFIG_X86_64
#include <linux/math64.h>
#include <asm/tsc.h>

#define SA_HAS_TICKS 1

/* Nanoseconds for each tick, in units of 2^-62. 0 if that does not fit. */
static inline u64 sa_ticks_scale(void)
{
	return tsc_khz > 250000 ? div_u64(1000000ULL << 40, tsc_khz) << 22 : 0;
}

/* The kernel gives up on a counter that stops in idle, or changes its rate. */
static inline bool sa_ticks_steady(void)
{
	return !check_tsc_unstable();
}

static __always_inline u64 sa_ticks_ns(const u64 *scale)
{
	u64 low, high;

	asm volatile("rdtsc\n\t"
		     "shl $34, %1\n\t"
		     "lea (%1, %0, 4), %0\n\t"
		     "mulq %2"
		     : "=&a"(low), "=&d"(high)
		     : "m"(*scale)
		     : "cc");
	return high;
}
#else
#define SA_HAS_TICKS 0
#define sa_ticks_scale() 0ULL
#define sa_ticks_steady() false
#define sa_ticks_ns(scale) 0ULL
#endif

#endif
