// SPDX-License-Identifier: GPL-2.0-only
/* Sums, differences and percentiles of histograms. */
#include "model/hist.h"

#include <math.h>
#include <string.h>

void hist_count(struct arena *arena, struct hist *hist, uint32_t index,
		uint64_t count)
{
	struct bucket key = { .index = index }, *bucket;

	if (!count)
		return;
	hist->count += count;
	bucket = vec_find(&hist->buckets, &key, compare_ids);
	if (!bucket) {
		/* Buckets mostly come in order, so nothing has to move. */
		bucket = vec_push(arena, &hist->buckets);
		for (; bucket > hist->buckets.at && bucket[-1].index > index;
		     bucket--)
			*bucket = bucket[-1];
		*bucket = key;
	}
	bucket->count += count;
}

void hist_merge(struct arena *arena, struct hist *into, const struct hist *from)
{
	into->sum_ns = add_known(into->sum_ns, from->sum_ns);
	vec_for_each(bucket, &from->buckets)
		hist_count(arena, into, (uint32_t)bucket->index, bucket->count);
}

struct hist hist_since(struct arena *arena, const struct hist *before,
		       const struct hist *after)
{
	struct hist delta = {
		.sum_ns = rise(before ? before->sum_ns : 0, after->sum_ns),
	};

	vec_for_each(bucket, &after->buckets) {
		const struct bucket *old = before ? vec_find(&before->buckets,
							     bucket,
							     compare_ids) :
						    NULL;

		hist_count(arena, &delta, (uint32_t)bucket->index,
			   rise(old ? old->count : 0, bucket->count));
	}
	return delta;
}

/* By nearest rank. The nudge keeps 0.9 * 10 from rounding up to rank 10. */
uint64_t hist_percentile(const struct hist *hist, double share)
{
	double rank = ceil(share * (double)hist->count * (1 - 1e-12));
	uint64_t seen = 0;

	vec_for_each(bucket, &hist->buckets) {
		seen += bucket->count;
		if ((double)seen >= rank)
			return satacct_bucket_middle((uint32_t)bucket->index);
	}
	return ABSENT;
}

uint64_t hist_max(const struct hist *hist)
{
	if (!hist->buckets.count)
		return ABSENT;
	return bucket_high(&hist->buckets.at[hist->buckets.count - 1]);
}
