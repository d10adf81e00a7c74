/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What /proc and /sys say about the machine. The same structures hold the
 * cumulative counters of a snapshot and their rise over a window; members
 * marked "level" are not counters, and a window has their last value. Any
 * uint64_t may be ABSENT.
 */
#ifndef SATACCT_MODEL_SYSTEM_H
#define SATACCT_MODEL_SYSTEM_H

#include "util/arena.h"

/* In the order of /proc/stat, where user and nice include guest time. */
enum tick {
	TICK_USER,
	TICK_NICE,
	TICK_SYSTEM,
	TICK_IDLE,
	TICK_IOWAIT,
	TICK_IRQ,
	TICK_SOFTIRQ,
	TICK_STEAL,
	TICK_COUNT
};

struct sys_cpu {
	uint64_t id;
	uint64_t ticks[TICK_COUNT];
	uint64_t run_delay_ns; /* schedstat: includes throttled time */
	uint64_t machine_checks;
};

enum pressure_kind {
	PRESSURE_CPU,
	PRESSURE_MEMORY,
	PRESSURE_IO,
	PRESSURE_COUNT
};

struct sys_pressure {
	uint64_t some_ns, full_ns;
};

struct sys_memory {
	uint64_t total, available, swap_total, swap_free; /* levels, bytes */
	uint64_t swapped_in, swapped_out; /* pages */
	uint64_t reclaim_stalls, oom_kills;
};

struct sys_disk {
	const char *name;
	uint64_t device; /* major << 32 | minor */
	uint64_t sequence; /* differs for each disk that takes a number */
	bool stacked; /* its I/O shows again on the disks below it */
	uint64_t requests[2], sectors[2]; /* read, written */
	uint64_t busy_ms, weighted_ms;
	uint64_t in_flight; /* level */
};

struct sys_link {
	const char *name;
	uint64_t index;
	uint64_t speed_mbit; /* level */
	uint64_t bytes[2], packets[2], errors[2]; /* received, sent */
	uint64_t drops[2], overruns[2];
};

/* A cgroup with a CPU quota. */
struct sys_quota {
	const char *path;
	uint64_t quota_us, period_us; /* levels */
	uint64_t usage_ns, periods, throttled_periods, throttled_ns;
};

/* All levels. */
struct sys_limits {
	uint64_t files, files_max;
	uint64_t threads, threads_max, pid_max;
};

struct system {
	uint64_t span_ns; /* since boot, or the window's length */
	uint64_t runnable; /* level; in a window, the lower of its two ends */
	VEC(struct sys_cpu) cpus; /* those online, by id */
	struct sys_pressure pressure[PRESSURE_COUNT];
	struct sys_memory memory;
	VEC(struct sys_disk) disks; /* whole disks, by name */
	VEC(struct sys_link) links; /* by name */
	VEC(struct sys_quota) quotas; /* by path */
	struct sys_limits limits;
};

/*
 * Fills @delta but for its span. A CPU, disk, link or cgroup with no earlier
 * reading of its own has ABSENT counters: its next window has a baseline.
 */
void system_subtract(struct arena *arena, struct system *delta,
		     const struct system *before, const struct system *after);

#endif
