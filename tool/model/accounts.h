/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the module has counted: since its load in a snapshot, and between two
 * snapshots in a window. Members marked "level" are not counters, and a window
 * has their last value. Any uint64_t but an id may be ABSENT, and a thread's or
 * process's name and cgroup may be NULL.
 */
#ifndef SATACCT_MODEL_ACCOUNTS_H
#define SATACCT_MODEL_ACCOUNTS_H

#include "model/hist.h"
#include "model/states.h"

struct counter {
	const char *name;
	uint64_t value;
};

struct feature {
	const char *name;
	const char *why_off; /* NULL if it is on */
};

/* A thread or a process. */
struct task {
	uint64_t id;
	uint64_t owner_id; /* a thread's process; a process's parent */
	uint64_t cgroup_id;
	uint64_t pid, tid; /* a process has no tid */
	uint64_t end_ns; /* when a thread exited */
	bool exited;
	const char *comm, *cgroup;
	uint64_t states[STATE_COUNT];
	/* Levels, of a live thread: see SATACCT_REC_THREAD for when each is known. */
	uint64_t state, cpu, call, address, priority;
	bool kernel;
};

struct tasks {
	struct task *at;
	size_t count;
};

struct cgroup {
	uint64_t id;
	const char *path;
	bool has_ledger; /* a long-removed one only names exited threads */
	bool ever_throttled;
	uint64_t end_ns;
	uint64_t states[STATE_COUNT]; /* of the threads directly in it */
	uint64_t throttled_ns;
	struct hist runq, episodes;
};

struct cpu {
	uint64_t id;
	uint64_t busy_ns; /* any thread was on it */
	uint64_t runq_ns; /* open waits included, which the histogram lacks */
	struct hist runq, on_cpu, busy;
};

struct disk_op {
	bool seen;
	uint64_t bytes, errors, empty_writes, unreported;
	uint64_t in_flight, oldest_ns; /* levels */
	struct hist queue, service, total;
};

struct disk {
	uint64_t id;
	const char *name;
	bool bio_based;
	uint64_t end_ns;
	struct disk_op ops[SATACCT_OPS];
};

/*
 * A row of sampled blame: see SATACCT_REC_CPU_BLAME and the two after it. What a
 * kind lacks, or could not tell, is ABSENT or NULL.
 */
struct blame {
	uint64_t id;
	/* Ids of threads among wakes, and otherwise of processes. */
	uint64_t victim_id, by_id;
	uint64_t victim_cgroup_id, by_cgroup_id, disk_id;
	const char *victim_cgroup, *by_cgroup, *disk; /* their names */
	bool by_idle, by_interrupt, writeback;
	uint64_t state, call, address, op;
	uint64_t samples, ns, bios, bytes; /* the counters */
};

struct blames {
	struct blame *at;
	size_t count;
};

struct accounts {
	const char *version;
	uint64_t instance;
	uint64_t span_ns; /* since load, or the window's length */
	uint64_t memory_bytes, memory_limit_bytes; /* levels */
	uint64_t thread_count, cgroup_count, disk_count; /* levels */
	uint64_t exited, exited_dropped; /* levels */
	VEC(struct feature) features;
	VEC(struct counter) lost;
	struct tasks threads, processes; /* by id */
	VEC(struct cgroup)
	cgroups; /* by id; in a window, one a path, by path */
	VEC(struct cpu) cpus; /* by id */
	VEC(struct disk) disks; /* by id */
	struct hist blocked[STATE_COUNT];
	/* By id. A window has only those with samples in it. */
	struct blames cpu_blame, wake_blame, disk_blame;
};

/* @before is NULL to count from the load. @delta points into @after. */
void accounts_subtract(struct arena *arena, struct accounts *delta,
		       const struct accounts *before,
		       const struct accounts *after);

/* Adds to a named count of what could not be accounted. */
void accounts_lose(struct arena *arena, struct accounts *accounts,
		   const char *name, uint64_t count);

/* NULL if the feature is on. */
const char *feature_why_off(const struct accounts *accounts, const char *name);

/* In a window: the sum of the cgroup at @path and all below it. */
struct cgroup cgroup_subtree(struct arena *arena,
			     const struct accounts *accounts, const char *path);
const struct cgroup *cgroup_at(const struct accounts *accounts,
			       const char *path);

#endif
