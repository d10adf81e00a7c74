/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The metrics that are given to Prometheus. Names, labels and bounds are a
 * promise to every stored series and query: add, and never change.
 *
 * A subject, such as a cgroup, has one array of figures, in which each of its
 * families takes the next few slots: one; or one for each state; or a
 * histogram's buckets, the unbounded one, and the sum.
 */
#ifndef SATACCT_MODEL_METRICS_H
#define SATACCT_MODEL_METRICS_H

#include "model/accounts.h"

enum metric_subject {
	METRIC_MACHINE,
	METRIC_CPUS,
	METRIC_BLOCKED,
	METRIC_LOST,
	METRIC_LOST_TIME,
	/* From here on there can be any number, and the cap applies. */
	METRIC_CGROUP,
	METRIC_THROTTLE,
	METRIC_DISK,
	METRIC_SUBJECTS,
	METRIC_FIRST_CAPPED = METRIC_CGROUP
};

enum metric_shape {
	METRIC_COUNTER,
	METRIC_LEDGER,
	METRIC_HISTOGRAM,
	METRIC_LEVEL, /* several add up */
	METRIC_PEAK, /* of several, the highest counts */
};

struct metric_family {
	const char *name, *help;
	enum metric_subject subject;
	enum metric_shape shape;
	size_t offset; /* of its source in the subject's record */
	bool in_ns;
	/* Bounds are 2^power ns, which are edges of the module's buckets. */
	uint8_t first_power, last_power, power_step;
};

/* Ends with one that has no name. */
extern const struct metric_family metric_families[];

#define for_each_family(family, of)                                \
	for (const struct metric_family *family = metric_families; \
	     (family)->name; (family)++)                           \
		if ((family)->subject == (of))

size_t family_bounds(const struct metric_family *family);
uint64_t family_bound_ns(const struct metric_family *family, size_t index);
size_t family_slots(const struct metric_family *family);
size_t family_first_slot(const struct metric_family *family);
size_t subject_slots(enum metric_subject subject);

/* One of the module's records, as a subject's figures. Any may be ABSENT. */
struct metric_reading {
	uint64_t subject, id, op;
	const char *name; /* several readings can share one */
	bool ended;
	uint64_t *figures;
};

struct metric_readings {
	struct metric_reading *at;
	size_t count;
};

/* The names point into @module. */
struct metric_readings metrics_read(struct arena *arena,
				    const struct accounts *module);

#endif
