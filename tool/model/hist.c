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

/* Half an octave: narrower bins show a sampler's noise as humps. */
#define BIN_BUCKETS ((size_t)SATACCT_OCTAVE / 2)
#define BINS (SATACCT_BUCKETS / (SATACCT_OCTAVE / 2))
/* A mode has this many samples, and this share of them or of their time. */
#define MODE_SAMPLES 10
#define MODE_SHARE 0.05
/* The valley is this many times lower than either hump ... */
#define MODE_DEPTH 4
/* ... and the slower mode this many times the faster. */
#define MODE_RATIO 4

/* The bin that parts two humps best, or 0 if none does. */
static size_t find_valley(const uint64_t *bins)
{
	uint64_t after[BINS + 1] = { 0 }, before = 0, best = 0;
	size_t valley = 0;

	for (size_t i = BINS; i--;)
		after[i] = bins[i] > after[i + 1] ? bins[i] : after[i + 1];
	for (size_t i = 0; i < BINS; i++) {
		const uint64_t hump = before < after[i + 1] ? before :
							      after[i + 1];

		if (hump > MODE_DEPTH * bins[i] && hump - bins[i] > best) {
			best = hump - bins[i];
			valley = i;
		}
		before = bins[i] > before ? bins[i] : before;
	}
	return valley;
}

bool hist_modes(const struct hist *hist, struct mode modes[2])
{
	uint64_t bins[BINS] = { 0 }, counts[2] = { 0 };
	double times[2] = { 0 };
	size_t valley;

	vec_for_each(bucket, &hist->buckets)
		if (bucket->index / BIN_BUCKETS < BINS)
			bins[bucket->index / BIN_BUCKETS] += bucket->count;
	valley = find_valley(bins);
	vec_for_each(bucket, &hist->buckets) {
		const bool slow = bucket->index / BIN_BUCKETS >= valley;

		counts[slow] += bucket->count;
		times[slow] +=
			(double)bucket->count * (double)bucket_low(bucket);
	}
	for (int i = 0; i < 2; i++) {
		if (counts[i] < MODE_SAMPLES)
			return false;
		modes[i].share = (double)counts[i] / (double)hist->count;
		modes[i].ns = hist_percentile(hist, i ? 1 - modes[1].share / 2 :
							modes[0].share / 2);
	}
	/* A few slow samples matter when they hold much of the time. */
	return modes[0].share >= MODE_SHARE &&
	       (modes[1].share >= MODE_SHARE || times[1] >= times[0]) &&
	       modes[1].ns >= MODE_RATIO * modes[0].ns;
}

uint64_t hist_max(const struct hist *hist)
{
	if (!hist->buckets.count)
		return ABSENT;
	return bucket_high(&hist->buckets.at[hist->buckets.count - 1]);
}
