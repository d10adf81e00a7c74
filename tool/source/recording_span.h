/* SPDX-License-Identifier: GPL-2.0-only */
/* Which windows of a recording --since and --until choose. */
#ifndef SATACCT_SOURCE_RECORDING_SPAN_H
#define SATACCT_SOURCE_RECORDING_SPAN_H

#include "source/recording.h"

/*
 * A mark chooses by its place among the windows, which no step of the clock can
 * upset, and a time chooses those that lie mostly on its side.
 */
struct span {
	uint64_t first_window, end_window;
	uint64_t since_ns, until_ns;
};

/* @whole has the marks, and the start and end of all the windows. */
int span_between(struct span *span, const struct recording_notes *whole,
		 const char *since, const char *until, struct error *error);
int span_of_phase(struct span *span, const struct recording_notes *whole,
		  const char *label, struct error *error);

/* Whether it holds the window numbered @index, which ended at @end_ns. */
bool span_holds(const struct span *span, uint64_t index, uint64_t end_ns,
		uint64_t length_ns);

#endif
