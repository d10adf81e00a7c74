// SPDX-License-Identifier: GPL-2.0-only
/* Workloads that spend known times in functions that a profile must name. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "work.h"

#define SHORT_NAPS_A_ROUND 5000

/* Each gives its wall time, which also keeps its frame from a tail call. */
#define TIMED(name, parameter, work)                                   \
	static __attribute__((noinline)) int64_t name(long(parameter)) \
	{                                                              \
		const int64_t start = clock_ns(CLOCK_MONOTONIC);       \
                                                                       \
		work;                                                  \
		return clock_ns(CLOCK_MONOTONIC) - start;              \
	}

static void nap_often(long count)
{
	const struct timespec nap = { 0, 20000 };

	while (count--)
		MUST(nanosleep(&nap, NULL));
}

TIMED(share_57, ms, spin_ms(ms * 57 / 100))
TIMED(share_21, ms, spin_ms(ms * 21 / 100))
TIMED(share_22, ms, spin_ms(ms * 22 / 100))
TIMED(short_naps, count, nap_often(count))
TIMED(long_nap, ms, sleep_ms(ms))

void shares_main(int argc, char **argv)
{
	const long ms = number(argv[1]);

	(void)argc;
	share_57(ms);
	share_21(ms);
	share_22(ms);
}

/* A round is 5,000 waits of 20 us, and one of 100 ms. */
void naps_main(int argc, char **argv)
{
	int64_t short_ns = 0, long_ns = 0;

	(void)argc;
	MUST(prctl(PR_SET_TIMERSLACK, 1));
	for (long rounds = number(argv[1]); rounds > 0; rounds--) {
		short_ns += short_naps(SHORT_NAPS_A_ROUND);
		long_ns += long_nap(100);
	}
	printf("{\"short_ns\":%" PRId64 ",\"long_ns\":%" PRId64 "}\n", short_ns,
	       long_ns);
}
