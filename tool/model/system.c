// SPDX-License-Identifier: GPL-2.0-only
/* The difference between two readings of /proc and /sys. */
#include "model/system.h"

/* The kernel prints some counters in 32 bits: disk times, and every long. */
static bool wrapped(uint64_t before, uint64_t after)
{
	return before <= UINT32_MAX && before > after &&
	       before - after > UINT32_MAX / 2;
}

static uint64_t rise32(uint64_t before, uint64_t after)
{
	return wrapped(before, after) ? (uint32_t)(after - before) :
					rise(before, after);
}

static bool restarted(uint64_t before, uint64_t after)
{
	return before != ABSENT && after < before && !wrapped(before, after);
}

/* The earlier reading of a member, if there is one. */
#define EARLIER(old, member) ((old) ? (old)->member : ABSENT)

static void subtract_cpu(struct sys_cpu *cpu, const struct sys_cpu *old)
{
	for (int i = 0; i < TICK_COUNT; i++)
		cpu->ticks[i] = rise(EARLIER(old, ticks[i]), cpu->ticks[i]);
	cpu->run_delay_ns = rise(EARLIER(old, run_delay_ns), cpu->run_delay_ns);
	cpu->machine_checks =
		rise(EARLIER(old, machine_checks), cpu->machine_checks);
}

static void subtract_disk(struct sys_disk *disk, const struct sys_disk *old)
{
	if (old &&
	    (old->device != disk->device || old->sequence != disk->sequence ||
	     restarted(old->requests[0], disk->requests[0]) ||
	     restarted(old->requests[1], disk->requests[1])))
		old = NULL;
	for (int i = 0; i < 2; i++) {
		disk->requests[i] =
			rise32(EARLIER(old, requests[i]), disk->requests[i]);
		disk->sectors[i] =
			rise32(EARLIER(old, sectors[i]), disk->sectors[i]);
	}
	disk->busy_ms = rise32(EARLIER(old, busy_ms), disk->busy_ms);
	disk->weighted_ms =
		rise32(EARLIER(old, weighted_ms), disk->weighted_ms);
}

static void subtract_link(struct sys_link *link, const struct sys_link *old)
{
	if (old && (old->index != link->index ||
		    restarted(old->packets[0], link->packets[0]) ||
		    restarted(old->packets[1], link->packets[1])))
		old = NULL;
	for (int i = 0; i < 2; i++) {
		link->bytes[i] = rise32(EARLIER(old, bytes[i]), link->bytes[i]);
		link->packets[i] =
			rise32(EARLIER(old, packets[i]), link->packets[i]);
		link->errors[i] =
			rise32(EARLIER(old, errors[i]), link->errors[i]);
		link->drops[i] = rise32(EARLIER(old, drops[i]), link->drops[i]);
		link->overruns[i] =
			rise32(EARLIER(old, overruns[i]), link->overruns[i]);
	}
}

static void subtract_quota(struct sys_quota *quota, const struct sys_quota *old)
{
	if (old && (restarted(old->periods, quota->periods) ||
		    restarted(old->usage_ns, quota->usage_ns)))
		old = NULL;
	quota->usage_ns = rise(EARLIER(old, usage_ns), quota->usage_ns);
	quota->periods = rise(EARLIER(old, periods), quota->periods);
	quota->throttled_periods =
		rise(EARLIER(old, throttled_periods), quota->throttled_periods);
	quota->throttled_ns =
		rise(EARLIER(old, throttled_ns), quota->throttled_ns);
}

static void subtract_memory(struct sys_memory *memory,
			    const struct sys_memory *old)
{
	memory->swapped_in = rise32(old->swapped_in, memory->swapped_in);
	memory->swapped_out = rise32(old->swapped_out, memory->swapped_out);
	memory->reclaim_stalls =
		rise32(old->reclaim_stalls, memory->reclaim_stalls);
	memory->oom_kills = rise32(old->oom_kills, memory->oom_kills);
}

#define SUBTRACT_EACH(list, subtract, compare)                            \
	do {                                                              \
		delta->list.count = 0;                                    \
		vec_for_each(item, &after->list) {                        \
			*vec_push(arena, &delta->list) = *item;           \
			subtract(&delta->list.at[delta->list.count - 1],  \
				 vec_find(&before->list, item, compare)); \
		}                                                         \
	} while (0)

void system_subtract(struct arena *arena, struct system *delta,
		     const struct system *before, const struct system *after)
{
	*delta = *after;
	if (before->runnable < after->runnable)
		delta->runnable = before->runnable;
	for (int i = 0; i < PRESSURE_COUNT; i++) {
		delta->pressure[i].some_ns = rise(before->pressure[i].some_ns,
						  after->pressure[i].some_ns);
		delta->pressure[i].full_ns = rise(before->pressure[i].full_ns,
						  after->pressure[i].full_ns);
	}
	subtract_memory(&delta->memory, &before->memory);
	SUBTRACT_EACH(cpus, subtract_cpu, compare_ids);
	SUBTRACT_EACH(disks, subtract_disk, compare_names);
	SUBTRACT_EACH(links, subtract_link, compare_names);
	SUBTRACT_EACH(quotas, subtract_quota, compare_names);
}
