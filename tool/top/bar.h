/* SPDX-License-Identifier: GPL-2.0-only */
/* A ledger as a stacked bar. A set of states has a bit for each. */
#ifndef SATACCT_TOP_BAR_H
#define SATACCT_TOP_BAR_H

#include "top/canvas.h"

/* Running, or stalled: the other states are waits for work. */
static inline bool state_is_work(int state)
{
	return state == SATACCT_RUN || state_is_stall(state);
}

/* Shares @width cells among the states, each to within one cell. */
void bar_split(const uint64_t *states, size_t width, size_t *cells);

/* Gives the set of the states that it drew. */
uint32_t draw_bar(struct canvas *canvas, size_t start, size_t width,
		  const uint64_t *states);
void draw_legend(struct canvas *canvas, uint32_t drawn);

/* What stands for a state where there are no coloured blocks. */
char state_letter(int state);

#endif
