// SPDX-License-Identifier: GPL-2.0-only
/* Arithmetic on ledgers. */
#include "model/states.h"

const char *const state_names[STATE_COUNT] = { SATACCT_STATE_NAMES };

bool state_is_stall(int state)
{
	return state >= SATACCT_RUNQ && state <= SATACCT_LOCK;
}

static uint64_t sum_known(const uint64_t *states, bool only_stalls)
{
	uint64_t sum = ABSENT;

	for (int state = 0; state < STATE_COUNT; state++)
		if (states[state] != ABSENT &&
		    (!only_stalls || state_is_stall(state)))
			sum = or_zero(sum) + states[state];
	return sum;
}

uint64_t states_total(const uint64_t *states)
{
	return sum_known(states, false);
}

uint64_t states_stalled(const uint64_t *states)
{
	return sum_known(states, true);
}

void states_add(uint64_t *into, const uint64_t *states)
{
	for (int state = 0; state < STATE_COUNT; state++)
		into[state] = add_known(into[state], states[state]);
}

void states_subtract(uint64_t *from, const uint64_t *earlier)
{
	for (int state = 0; state < STATE_COUNT; state++) {
		/* A cgroup of 1,000 threads wraps around in seven months. */
		const uint64_t step = from[state] - earlier[state];
		const bool wrapped = from[state] < earlier[state] &&
				     earlier[state] != ABSENT &&
				     step < INT64_MAX / 2;

		from[state] = wrapped ? step :
					rise(earlier[state], from[state]);
	}
}

size_t states_ranked(const uint64_t *states, int *order)
{
	size_t count = 0;

	for (int state = 0; state < STATE_COUNT; state++) {
		size_t at = count;

		if (!states[state] || states[state] == ABSENT)
			continue;
		for (; at && states[order[at - 1]] < states[state]; at--)
			order[at] = order[at - 1];
		order[at] = state;
		count++;
	}
	return count;
}
