// SPDX-License-Identifier: GPL-2.0-only
/* The difference between two readings of the module. Rows match by id alone. */
#include "model/accounts.h"

#include <string.h>

/* A row that is new started from zero. */
#define SINCE(old, new, member) rise((old) ? (old)->member : 0, (new)->member)
#define HIST_SINCE(arena, old, new, member) \
	hist_since(arena, (old) ? &(old)->member : NULL, &(new)->member)

static bool ended_by(uint64_t end_ns, const struct accounts *before)
{
	return end_ns != ABSENT && end_ns <= before->span_ns;
}

void accounts_lose(struct arena *arena, struct accounts *accounts,
		   const char *name, uint64_t count)
{
	vec_for_each(counter, &accounts->lost) {
		if (!strcmp(counter->name, name)) {
			counter->value = add_known(counter->value, count);
			return;
		}
	}
	*vec_push(arena, &accounts->lost) =
		(struct counter){ arena_strdup(arena, name), count };
}

static void subtract_lost(struct arena *arena, struct accounts *delta,
			  const struct accounts *before,
			  const struct accounts *after)
{
	vec_for_each(counter, &after->lost) {
		uint64_t earlier = 0;

		vec_for_each(old, &before->lost)
			if (!strcmp(old->name, counter->name))
				earlier = old->value;
		accounts_lose(arena, delta, counter->name,
			      rise(earlier, counter->value));
	}
}

static void subtract_task(struct arena *arena, struct tasks *delta,
			  const struct tasks *before, const struct task *task)
{
	const struct task *old = vec_find(before, task, compare_ids);
	struct task *row;

	if (old && old->exited && task->exited)
		return;
	row = vec_push(arena, delta);
	*row = *task;
	if (old)
		states_subtract(row->states, old->states);
}

static void subtract_tasks(struct arena *arena, struct accounts *delta,
			   const struct accounts *before,
			   const struct accounts *after)
{
	bool *lived =
		arena_array(arena, after->processes.count, sizeof(*lived));

	vec_for_each(thread, &after->threads) {
		const struct task *process;

		if (ended_by(thread->end_ns, before))
			continue;
		subtract_task(arena, &delta->threads, &before->threads, thread);
		process = vec_find(&after->processes, &thread->owner_id,
				   compare_ids);
		if (process)
			lived[process - after->processes.at] = true;
	}
	/* The earlier snapshot may have left out those that were dead by then. */
	vec_for_each(process, &after->processes)
		if (!process->exited || lived[process - after->processes.at])
			subtract_task(arena, &delta->processes,
				      &before->processes, process);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct cgroup *)a)->path,
		      ((const struct cgroup *)b)->path);
}

static void add_cgroup(struct arena *arena, struct cgroup *into,
		       const struct cgroup *from)
{
	states_add(into->states, from->states);
	into->ever_throttled |= from->ever_throttled;
	into->throttled_ns = add_known(into->throttled_ns, from->throttled_ns);
	hist_merge(arena, &into->runq, &from->runq);
	hist_merge(arena, &into->episodes, &from->episodes);
}

/* A removed cgroup brings its whole past along when it joins the others. */
static void discount_retired(struct cgroup *removed,
			     const struct accounts *before,
			     const struct accounts *after)
{
	vec_for_each(old, &before->cgroups) {
		const struct cgroup *now =
			vec_find(&after->cgroups, old, compare_ids);

		if (old->has_ledger && !(now && now->has_ledger))
			states_subtract(removed->states, old->states);
	}
}

static void subtract_cgroups(struct arena *arena, struct accounts *delta,
			     const struct accounts *before,
			     const struct accounts *after)
{
	size_t paths = 0;

	vec_for_each(cgroup, &after->cgroups) {
		const struct cgroup *old =
			vec_find(&before->cgroups, cgroup, compare_ids);
		struct cgroup row = *cgroup;

		if (!cgroup->has_ledger)
			continue;
		if (old)
			states_subtract(row.states, old->states);
		if (cgroup->id == SATACCT_CGROUP_REMOVED)
			discount_retired(&row, before, after);
		if (!states_total(row.states) &&
		    (ended_by(row.end_ns, before) ||
		     row.id <= SATACCT_CGROUP_REMOVED))
			continue;
		row.throttled_ns = SINCE(old, cgroup, throttled_ns);
		row.runq = HIST_SINCE(arena, old, cgroup, runq);
		row.episodes = HIST_SINCE(arena, old, cgroup, episodes);
		*vec_push(arena, &delta->cgroups) = row;
	}

	vec_sort(&delta->cgroups, compare_paths);
	vec_for_each(row, &delta->cgroups) {
		if (paths && !compare_paths(&delta->cgroups.at[paths - 1], row))
			add_cgroup(arena, &delta->cgroups.at[paths - 1], row);
		else
			delta->cgroups.at[paths++] = *row;
	}
	delta->cgroups.count = paths;
}

static void subtract_cpus(struct arena *arena, struct accounts *delta,
			  const struct accounts *before,
			  const struct accounts *after)
{
	vec_for_each(cpu, &after->cpus) {
		const struct cpu *old =
			vec_find(&before->cpus, cpu, compare_ids);

		*vec_push(arena, &delta->cpus) = (struct cpu){
			.id = cpu->id,
			.busy_ns = SINCE(old, cpu, busy_ns),
			.runq_ns = SINCE(old, cpu, runq_ns),
			.runq = HIST_SINCE(arena, old, cpu, runq),
			.on_cpu = HIST_SINCE(arena, old, cpu, on_cpu),
			.busy = HIST_SINCE(arena, old, cpu, busy),
		};
	}
}

static void subtract_op(struct arena *arena, struct disk_op *op,
			const struct disk_op *old)
{
	op->bytes = SINCE(old, op, bytes);
	op->errors = SINCE(old, op, errors);
	op->empty_writes = SINCE(old, op, empty_writes);
	op->unreported = SINCE(old, op, unreported);
	op->queue = HIST_SINCE(arena, old, op, queue);
	op->service = HIST_SINCE(arena, old, op, service);
	op->total = HIST_SINCE(arena, old, op, total);
}

static void subtract_disks(struct arena *arena, struct accounts *delta,
			   const struct accounts *before,
			   const struct accounts *after)
{
	vec_for_each(disk, &after->disks) {
		const struct disk *old =
			vec_find(&before->disks, disk, compare_ids);
		struct disk *row;

		if (ended_by(disk->end_ns, before))
			continue;
		row = vec_push(arena, &delta->disks);
		*row = *disk;
		for (int op = 0; op < SATACCT_OPS; op++)
			subtract_op(arena, &row->ops[op],
				    old ? &old->ops[op] : NULL);
	}
}

static void subtract_blame(struct arena *arena, struct blames *delta,
			   const struct blames *before,
			   const struct blames *after)
{
	delta->count = 0;
	vec_for_each(blame, after) {
		const struct blame *old = vec_find(before, blame, compare_ids);
		struct blame *row;

		if (!SINCE(old, blame, samples))
			continue;
		row = vec_push(arena, delta);
		*row = *blame;
		row->samples = SINCE(old, blame, samples);
		row->ns = SINCE(old, blame, ns);
		row->bios = SINCE(old, blame, bios);
		row->bytes = SINCE(old, blame, bytes);
	}
}

void accounts_subtract(struct arena *arena, struct accounts *delta,
		       const struct accounts *before,
		       const struct accounts *after)
{
	static const struct accounts at_load;

	if (!before)
		before = &at_load;
	*delta = *after;
	delta->span_ns = rise(before->span_ns, after->span_ns);
	delta->lost.count = delta->cgroups.count = delta->cpus.count = 0;
	delta->threads.count = delta->processes.count = delta->disks.count = 0;

	subtract_lost(arena, delta, before, after);
	if (after->threads.count)
		accounts_lose(arena, delta, "exited_rows",
			      rise(before->exited, after->exited_dropped));
	subtract_tasks(arena, delta, before, after);
	subtract_cgroups(arena, delta, before, after);
	subtract_cpus(arena, delta, before, after);
	subtract_disks(arena, delta, before, after);
	subtract_blame(arena, &delta->cpu_blame, &before->cpu_blame,
		       &after->cpu_blame);
	subtract_blame(arena, &delta->wake_blame, &before->wake_blame,
		       &after->wake_blame);
	subtract_blame(arena, &delta->disk_blame, &before->disk_blame,
		       &after->disk_blame);
	for (int state = 0; state < STATE_COUNT; state++)
		delta->blocked[state] = hist_since(
			arena, &before->blocked[state], &after->blocked[state]);
}

const char *feature_why_off(const struct accounts *accounts, const char *name)
{
	vec_for_each(feature, &accounts->features)
		if (!strcmp(feature->name, name))
			return feature->why_off;
	return "this version of the module does not measure it";
}

const struct cgroup *cgroup_at(const struct accounts *accounts,
			       const char *path)
{
	const struct cgroup key = { .path = path };

	return vec_find(&accounts->cgroups, &key, compare_paths);
}

struct cgroup cgroup_subtree(struct arena *arena,
			     const struct accounts *accounts, const char *path)
{
	const struct cgroup *cgroups = accounts->cgroups.at;
	const char *top = strcmp(path, "/") != 0 ? path : "";
	struct cgroup sum = { .path = path };
	size_t at = 0, end = accounts->cgroups.count;

	/* In path order, all that starts with @top comes in one stretch. */
	while (at < end) {
		size_t middle = at + (end - at) / 2;

		if (strcmp(cgroups[middle].path, top) < 0)
			at = middle + 1;
		else
			end = middle;
	}
	for (;
	     at < accounts->cgroups.count && starts_with(cgroups[at].path, top);
	     at++)
		if (!*top || path_below(cgroups[at].path, top))
			add_cgroup(arena, &sum, &cgroups[at]);
	return sum;
}
