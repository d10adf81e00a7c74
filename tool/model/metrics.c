// SPDX-License-Identifier: GPL-2.0-only
/* The table of metrics, and how a snapshot fills their slots. */
#include "model/metrics.h"

#include <string.h>

#define FAMILY(subject, shape, type, member, in_ns, ...)                 \
	METRIC_##subject, METRIC_##shape, offsetof(struct type, member), \
		in_ns, __VA_ARGS__
#define COUNT(subject, shape, type, member) \
	FAMILY(subject, shape, type, member, false, 0, 0, 0)
#define TIME(subject, shape, type, member) \
	FAMILY(subject, shape, type, member, true, 0, 0, 0)
#define TIMES(subject, type, member, ...) \
	FAMILY(subject, HISTOGRAM, type, member, true, __VA_ARGS__)

const struct metric_family metric_families[] = {
	{ "satacct_thread_seconds_total",
	  "Time that all threads spent in each state, open waits included.",
	  TIME(MACHINE, LEDGER, cgroup, states) },
	{ "satacct_runq_wait_seconds",
	  "Each wait for a CPU, less any throttled time.",
	  TIMES(CPUS, cpu, runq, 10, 33, 1) },
	{ "satacct_blocked_seconds",
	  "Each wait from blocking to the wake-up, by its cause.",
	  TIMES(BLOCKED, hist, count, 14, 36, 2) },
	{ "satacct_lost_total", "Events that could not be accounted.",
	  COUNT(LOST, COUNTER, counter, value) },
	{ "satacct_lost_seconds_total", "Time that could not be accounted.",
	  TIME(LOST_TIME, COUNTER, counter, value) },
	{ "satacct_cgroup_thread_seconds_total",
	  "Time that the threads directly in a cgroup spent in each state.",
	  TIME(CGROUP, LEDGER, cgroup, states) },
	{ "satacct_cgroup_runq_wait_seconds",
	  "Each wait for a CPU by a thread directly in a cgroup.",
	  TIMES(CGROUP, cgroup, runq, 14, 31, 1) },
	{ "satacct_cgroup_throttled_seconds_total",
	  "Time that a cgroup's or an ancestor's CPU quota was spent, summed over CPUs.",
	  TIME(THROTTLE, COUNTER, cgroup, throttled_ns) },
	{ "satacct_cgroup_throttle_episode_seconds",
	  "Each throttling of a cgroup, on each CPU.",
	  TIMES(THROTTLE, cgroup, episodes, 18, 30, 1) },
	{ "satacct_disk_request_seconds",
	  "Each request, from submission to completion.",
	  TIMES(DISK, disk_op, total, 14, 35, 1) },
	{ "satacct_disk_queue_seconds",
	  "Each request, from submission to issue, any wait for a slot included.",
	  TIMES(DISK, disk_op, queue, 14, 35, 1) },
	{ "satacct_disk_service_seconds",
	  "Each request, from issue to completion.",
	  TIMES(DISK, disk_op, service, 14, 35, 1) },
	{ "satacct_disk_bytes_total", "Bytes moved.",
	  COUNT(DISK, COUNTER, disk_op, bytes) },
	{ "satacct_disk_errors_total", "Requests that failed.",
	  COUNT(DISK, COUNTER, disk_op, errors) },
	{ "satacct_disk_in_flight_requests", "Requests with the device now.",
	  COUNT(DISK, LEVEL, disk_op, in_flight) },
	{ "satacct_disk_oldest_request_seconds",
	  "How long the oldest request in flight has been with the device.",
	  TIME(DISK, PEAK, disk_op, oldest_ns) },
	{ 0 },
};

size_t family_bounds(const struct metric_family *family)
{
	return 1 + (size_t)(family->last_power - family->first_power) /
			   family->power_step;
}

uint64_t family_bound_ns(const struct metric_family *family, size_t index)
{
	return UINT64_C(1) << (family->first_power +
			       index * family->power_step);
}

size_t family_slots(const struct metric_family *family)
{
	if (family->shape == METRIC_HISTOGRAM)
		return family_bounds(family) + 2;
	return family->shape == METRIC_LEDGER ? STATE_COUNT : 1;
}

static size_t slots_before(enum metric_subject subject,
			   const struct metric_family *end)
{
	size_t slots = 0;

	for_each_family(family, subject) {
		if (family == end)
			break;
		slots += family_slots(family);
	}
	return slots;
}

size_t family_first_slot(const struct metric_family *family)
{
	return slots_before(family->subject, family);
}

size_t subject_slots(enum metric_subject subject)
{
	return slots_before(subject, NULL);
}

/* A histogram whose count is ABSENT is not measurable. */
static void read_hist(const struct metric_family *family,
		      const struct hist *hist, uint64_t *slots)
{
	const size_t bounds = family_bounds(family);
	size_t slot = 0;

	if (hist->count == ABSENT) {
		memset(slots, 0xff, family_slots(family) * sizeof(*slots));
		return;
	}
	vec_for_each(bucket, &hist->buckets) {
		while (slot < bounds &&
		       bucket_high(bucket) > family_bound_ns(family, slot))
			slot++;
		slots[slot] += bucket->count;
	}
	slots[bounds + 1] = hist->sum_ns;
}

struct reader {
	struct arena *arena;
	struct metric_readings readings;
};

static struct metric_reading *add(struct reader *reader,
				  enum metric_subject subject, uint64_t id,
				  const char *name, const void *record)
{
	struct metric_reading *reading =
		vec_push(reader->arena, &reader->readings);
	uint64_t *slots = arena_array(reader->arena, subject_slots(subject),
				      sizeof(*slots));

	*reading = (struct metric_reading){
		.subject = subject, .id = id, .name = name, .figures = slots
	};
	for_each_family(family, subject) {
		const void *source = (const char *)record + family->offset;

		if (family->shape == METRIC_HISTOGRAM)
			read_hist(family, source, slots);
		else
			memcpy(slots, source,
			       family_slots(family) * sizeof(*slots));
		slots += family_slots(family);
	}
	return reading;
}

static void read_lost(struct reader *reader, const struct accounts *module)
{
	vec_for_each(counter, &module->lost) {
		const uint64_t id = (uint64_t)(counter - module->lost.at);
		const char *unit = strrchr(counter->name, '_');

		if (unit && !strcmp(unit, "_ns"))
			add(reader, METRIC_LOST_TIME, id,
			    arena_strndup(reader->arena, counter->name,
					  (size_t)(unit - counter->name)),
			    counter);
		else
			add(reader, METRIC_LOST, id, counter->name, counter);
	}
}

static void read_cgroups(struct reader *reader, const struct accounts *module)
{
	const bool told_apart = !feature_why_off(module, "cgroups");
	const bool throttling = !feature_why_off(module, "throttle");

	vec_for_each(cgroup, &module->cgroups) {
		const bool ended = cgroup->end_ns != ABSENT ||
				   cgroup->id == SATACCT_CGROUP_REMOVED;

		if (!cgroup->has_ledger)
			continue;
		add(reader, METRIC_MACHINE, cgroup->id, "", cgroup);
		if (told_apart)
			add(reader, METRIC_CGROUP, cgroup->id, cgroup->path,
			    cgroup)
				->ended = ended;
		if (told_apart && throttling && cgroup->ever_throttled)
			add(reader, METRIC_THROTTLE, cgroup->id, cgroup->path,
			    cgroup)
				->ended = ended;
	}
}

static void read_disk(struct reader *reader, const struct disk *disk)
{
	for (unsigned int index = 0; index < SATACCT_OPS; index++) {
		struct disk_op op = disk->ops[index];
		struct metric_reading *reading;

		if (!op.seen)
			continue;
		if (disk->bio_based)
			op.queue.count = op.service.count = ABSENT;
		reading = add(reader, METRIC_DISK, disk->id, disk->name, &op);
		reading->op = index;
		reading->ended = disk->end_ns != ABSENT;
	}
}

struct metric_readings metrics_read(struct arena *arena,
				    const struct accounts *module)
{
	struct reader reader = { .arena = arena };

	read_lost(&reader, module);
	read_cgroups(&reader, module);
	vec_for_each(cpu, &module->cpus)
		add(&reader, METRIC_CPUS, cpu->id, "", cpu);
	for (unsigned int state = SATACCT_IO; state < STATE_COUNT; state++)
		add(&reader, METRIC_BLOCKED, state, state_names[state],
		    &module->blocked[state]);
	vec_for_each(disk, &module->disks)
		read_disk(&reader, disk);
	return reader.readings;
}
