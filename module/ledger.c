// SPDX-License-Identifier: GPL-2.0-only
/* Reading a ledger, and its rare writes. The model is in ledger.h. */
#include "ledger.h"

static u8 reported_state(const struct sa_ledger *ledger)
{
	const u8 state = READ_ONCE(ledger->state);

	return state == SA_UNSEEN ? READ_ONCE(ledger->first_state) : state;
}

/* A reader may see a write half done, and must not trip over that. */
static void project(const struct sa_ledger *ledger, u64 time,
		    struct sa_ledger_view *view)
{
	const u64 since = ledger->since;
	u64 open = sa_elapsed(since, time);

	memcpy(view->ns, ledger->ns, sizeof(view->ns));
	view->state = reported_state(ledger);
	view->cpu = READ_ONCE(ledger->cpu);
	view->open_runq_ns = 0;
	view->until = since;
	if (view->state >= SATACCT_STATES)
		return;

	view->until += open;
	if (view->state == SATACCT_RUNQ) {
		const struct sa_throttle_clock *clock =
			READ_ONCE(ledger->clock);
		const u64 share = sa_ledger_throttled_share(
			ledger, sa_throttle_clock_at(clock, view->until), open);

		view->ns[SATACCT_THROTTLED] += share;
		view->open_runq_ns = open - share;
		view->ns[SATACCT_RUNQ] += open - share;
		if (READ_ONCE(clock->running))
			view->state = SATACCT_THROTTLED;
	} else {
		view->ns[view->state] += open;
	}
}

void sa_ledger_keep_cut(struct sa_ledger *ledger, u64 cut, u64 now)
{
	/* This CPU's clock has yet to reach it. */
	if (now < cut)
		return;
	project(ledger, cut, &ledger->at_cut);
	ledger->cut_at = cut;
}

void sa_ledger_read(const struct sa_ledger *ledger, u64 time,
		    struct sa_ledger_view *view)
{
	u32 count;

	do {
		count = sa_read_begin(&ledger->sequence);
		if (ledger->cut_at == time)
			*view = ledger->at_cut;
		else
			project(ledger, time, view);
	} while (sa_read_retry(&ledger->sequence, count));
}

u64 sa_ledger_close_unseen(struct sa_ledger *ledger, u64 cut, u64 now)
{
	const u8 state = reported_state(ledger);
	const s64 length = sa_ledger_close(ledger, state, cut, now);

	return state == SATACCT_RUNQ && length > 0 ? length : 0;
}
