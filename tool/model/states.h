/* SPDX-License-Identifier: GPL-2.0-only */
/* A ledger: STATE_COUNT times, one for each state. Any may be ABSENT. */
#ifndef SATACCT_MODEL_STATES_H
#define SATACCT_MODEL_STATES_H

#include "satacct/netlink.h"
#include "util/base.h"

#define STATE_COUNT SATACCT_STATES

extern const char *const state_names[STATE_COUNT];

/* A stall holds up work that was ready; other waits are waits for work. */
bool state_is_stall(int state);

/* Over the states that are known; ABSENT if none is. */
uint64_t states_total(const uint64_t *states);
uint64_t states_stalled(const uint64_t *states);

void states_add(uint64_t *into, const uint64_t *states);
void states_subtract(uint64_t *from, const uint64_t *earlier);

/* Lists the states that have any time, longest first, and counts them. */
size_t states_ranked(const uint64_t *states, int *order);

#endif
