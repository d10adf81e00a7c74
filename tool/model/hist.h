/* SPDX-License-Identifier: GPL-2.0-only */
/* Histograms of durations, in the module's buckets. A zeroed one is empty. */
#ifndef SATACCT_MODEL_HIST_H
#define SATACCT_MODEL_HIST_H

#include "satacct/buckets.h"
#include "util/arena.h"

struct bucket {
	uint64_t index, count;
};

struct hist {
	uint64_t count, sum_ns;
	VEC(struct bucket) buckets; /* those in use, in order */
};

/* Adds samples to a bucket; the sum is the caller's to keep. */
void hist_count(struct arena *arena, struct hist *hist, uint32_t index,
		uint64_t count);
void hist_merge(struct arena *arena, struct hist *into,
		const struct hist *from);

/* What was added after @before, which may be NULL for nothing. */
struct hist hist_since(struct arena *arena, const struct hist *before,
		       const struct hist *after);

/* Both are ABSENT for an empty histogram. */
uint64_t hist_percentile(const struct hist *hist, double share);
uint64_t hist_max(const struct hist *hist);

struct mode {
	uint64_t ns; /* the median of its samples */
	double share; /* of all samples */
};

/* False unless there are two well-parted humps. The faster comes first. */
bool hist_modes(const struct hist *hist, struct mode modes[2]);

static inline uint64_t bucket_low(const struct bucket *bucket)
{
	return satacct_bucket_low((uint32_t)bucket->index);
}

static inline uint64_t bucket_high(const struct bucket *bucket)
{
	return satacct_bucket_high((uint32_t)bucket->index);
}

#endif
