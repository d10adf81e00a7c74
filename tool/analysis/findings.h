/* SPDX-License-Identifier: GPL-2.0-only */
/* What is short, who suffers and who causes it: a pure function of a window. */
#ifndef SATACCT_ANALYSIS_FINDINGS_H
#define SATACCT_ANALYSIS_FINDINGS_H

#include "analysis/filter.h"
#include "report/report.h"

struct finding {
	const char *kind; /* "cpu-saturated" */
	const char *subject; /* "all", "cpu1", "/web", a process's name */
	const char *summary; /* plain sentences */
	const char *next; /* the command to run next */
	const char *trend; /* "growing", "steady", "easing"; NULL if unknown */
	uint64_t lost_ns; /* summed over those who suffer; may be ABSENT */
	struct figures evidence;
};

struct findings {
	struct finding *at;
	size_t count;
};

/* Worst first. They live in @arena, and point into @window. */
struct findings find_bottlenecks(struct arena *arena,
				 const struct window *window,
				 const struct filter *filter);

#endif
