// SPDX-License-Identifier: GPL-2.0-only
/* The tables that describe struct window and struct accounts. */
#include "model/tables.h"

#include <string.h>

#define MOST_TABLES 64

#define FIELD(label, member, its_type, its_role)                  \
	{                                                         \
		.name = (label), .offset = offsetof(ROW, member), \
		.type = (its_type), .role = (its_role)            \
	}
#define KEY(name, member) FIELD(name, member, FIELD_NUMBER, ROLE_KEY)
#define TEXT_KEY(name, member) FIELD(name, member, FIELD_TEXT, ROLE_KEY)
#define LEVEL(name, member) FIELD(name, member, FIELD_NUMBER, ROLE_LEVEL)
#define COUNTER(name, member) FIELD(name, member, FIELD_NUMBER, ROLE_COUNTER)
#define TEXT(name, member) FIELD(name, member, FIELD_TEXT, ROLE_LEVEL)
#define FLAG(name, member) FIELD(name, member, FIELD_FLAG, ROLE_LEVEL)
/* In a sum, it is set if it ever was. */
#define EVER(name, member) FIELD(name, member, FIELD_FLAG, ROLE_IDENTITY)
#define HIST(name, member) FIELD(name, member, FIELD_HIST, ROLE_COUNTER)

_Static_assert(STATE_COUNT == 14 && SATACCT_OPS == 5,
	       "a new state or operation needs its fields here");

#define EACH_STATE(kind, prefix, array)                             \
	kind(prefix "run", array[SATACCT_RUN]),                     \
		kind(prefix "runq", array[SATACCT_RUNQ]),           \
		kind(prefix "throttled", array[SATACCT_THROTTLED]), \
		kind(prefix "io", array[SATACCT_IO]),               \
		kind(prefix "memory", array[SATACCT_MEMORY]),       \
		kind(prefix "lock", array[SATACCT_LOCK]),           \
		kind(prefix "net", array[SATACCT_NET]),             \
		kind(prefix "pipe", array[SATACCT_PIPE]),           \
		kind(prefix "poll", array[SATACCT_POLL]),           \
		kind(prefix "sleep", array[SATACCT_SLEEP]),         \
		kind(prefix "child", array[SATACCT_CHILD]),         \
		kind(prefix "stopped", array[SATACCT_STOPPED]),     \
		kind(prefix "idle", array[SATACCT_IDLE]),           \
		kind(prefix "other", array[SATACCT_OTHER])

#define ROW struct window
static const struct field window_fields[] = {
	FLAG("from_start", from_start),
	FLAG("reloaded", reloaded),
	TEXT("module_missing", module_missing),
};
#undef ROW

#define ROW struct accounts
static const struct field module_fields[] = {
	TEXT("version", version),
	LEVEL("instance", instance),
	COUNTER("span_ns", span_ns),
	LEVEL("memory_bytes", memory_bytes),
	LEVEL("memory_limit_bytes", memory_limit_bytes),
	LEVEL("threads", thread_count),
	LEVEL("cgroups", cgroup_count),
	LEVEL("disks", disk_count),
	LEVEL("exited", exited),
	LEVEL("exited_dropped", exited_dropped),
	EACH_STATE(HIST, "blocked.", blocked),
};
#undef ROW

#define ROW struct feature
static const struct field feature_fields[] = {
	TEXT_KEY("name", name),
	TEXT("why_off", why_off),
};
#undef ROW

#define ROW struct counter
static const struct field lost_fields[] = {
	TEXT_KEY("name", name),
	COUNTER("value", value),
};
#undef ROW

#define ROW struct task
static const struct field task_fields[] = {
	KEY("id", id),
	LEVEL("owner_id", owner_id),
	LEVEL("cgroup_id", cgroup_id),
	LEVEL("pid", pid),
	LEVEL("tid", tid),
	LEVEL("end_ns", end_ns),
	FLAG("exited", exited),
	TEXT("comm", comm),
	TEXT("cgroup", cgroup),
	LEVEL("state", state),
	LEVEL("cpu", cpu),
	LEVEL("call", call),
	LEVEL("address", address),
	LEVEL("priority", priority),
	FLAG("kernel", kernel),
	EACH_STATE(COUNTER, "ns.", states),
};
#undef ROW

#define ROW struct cgroup
static const struct field cgroup_fields[] = {
	TEXT_KEY("path", path),
	LEVEL("id", id),
	FLAG("has_ledger", has_ledger),
	EVER("ever_throttled", ever_throttled),
	LEVEL("end_ns", end_ns),
	EACH_STATE(COUNTER, "ns.", states),
	COUNTER("throttled_ns", throttled_ns),
	HIST("runq", runq),
	HIST("episodes", episodes),
};
#undef ROW

#define ROW struct cpu
static const struct field cpu_fields[] = {
	KEY("id", id),
	COUNTER("busy_ns", busy_ns),
	COUNTER("runq_ns", runq_ns),
	HIST("runq", runq),
	HIST("on_cpu", on_cpu),
	HIST("busy", busy),
};
#undef ROW

#define OPERATION(prefix, op)                                         \
	EVER(prefix "seen", ops[op].seen),                            \
		COUNTER(prefix "bytes", ops[op].bytes),               \
		COUNTER(prefix "errors", ops[op].errors),             \
		COUNTER(prefix "empty_writes", ops[op].empty_writes), \
		COUNTER(prefix "unreported", ops[op].unreported),     \
		LEVEL(prefix "in_flight", ops[op].in_flight),         \
		LEVEL(prefix "oldest_ns", ops[op].oldest_ns),         \
		HIST(prefix "queue", ops[op].queue),                  \
		HIST(prefix "service", ops[op].service),              \
		HIST(prefix "total", ops[op].total)

#define ROW struct disk
static const struct field disk_fields[] = {
	KEY("id", id),
	TEXT("name", name),
	FLAG("bio_based", bio_based),
	LEVEL("end_ns", end_ns),
	OPERATION("read.", SATACCT_OP_READ),
	OPERATION("write.", SATACCT_OP_WRITE),
	OPERATION("flush.", SATACCT_OP_FLUSH),
	OPERATION("discard.", SATACCT_OP_DISCARD),
	OPERATION("other.", SATACCT_OP_OTHER),
};
#undef ROW

#define ROW struct blame
static const struct field blame_fields[] = {
	KEY("id", id),
	LEVEL("victim_id", victim_id),
	LEVEL("by_id", by_id),
	LEVEL("victim_cgroup_id", victim_cgroup_id),
	LEVEL("by_cgroup_id", by_cgroup_id),
	LEVEL("disk_id", disk_id),
	TEXT("victim_cgroup", victim_cgroup),
	TEXT("by_cgroup", by_cgroup),
	TEXT("disk", disk),
	FLAG("by_idle", by_idle),
	FLAG("by_interrupt", by_interrupt),
	FLAG("writeback", writeback),
	LEVEL("state", state),
	LEVEL("call", call),
	LEVEL("address", address),
	LEVEL("op", op),
	COUNTER("samples", samples),
	COUNTER("ns", ns),
	COUNTER("bios", bios),
	COUNTER("bytes", bytes),
};
#undef ROW

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct cgroup *)a)->path,
		      ((const struct cgroup *)b)->path);
}

#define TABLE(label, its_fields, size, at, order)                          \
	{                                                                  \
		.name = (label), .fields = (its_fields),                   \
		.field_count = ARRAY_SIZE(its_fields), .row_size = (size), \
		.offset = (at), .compare = (order)                         \
	}
#define LIST(list, fields, compare)                                       \
	TABLE(#list, fields, sizeof(*((struct accounts *)NULL)->list.at), \
	      offsetof(struct window, module.list), compare)

const struct field_table *window_tables(void)
{
	static struct arena names;
	static struct field_table tables[MOST_TABLES] = {
		TABLE("window", window_fields, sizeof(struct window), 0, NULL),
		TABLE("module", module_fields, sizeof(struct accounts),
		      offsetof(struct window, module), NULL),
		LIST(features, feature_fields, compare_names),
		LIST(lost, lost_fields, compare_names),
		LIST(threads, task_fields, compare_ids),
		LIST(processes, task_fields, compare_ids),
		LIST(cgroups, cgroup_fields, compare_paths),
		LIST(cpus, cpu_fields, compare_ids),
		LIST(disks, disk_fields, compare_ids),
		LIST(cpu_blame, blame_fields, compare_ids),
		LIST(wake_blame, blame_fields, compare_ids),
		LIST(disk_blame, blame_fields, compare_ids),
	};
	struct field_table *next = &tables[TABLE_SYSTEM];

	if (next->name)
		return tables;
	for_each_system_table(table) {
		*next = *table;
		next->name = arena_join(&names, "system", ".", table->name);
		next->offset += offsetof(struct window, system);
		next++;
	}
	return tables;
}

void *rows_find(const struct field_table *table, struct row_list rows,
		const void *row, size_t guess)
{
	char *guessed = guess < rows.count ? rows.at + guess * table->row_size :
					     NULL;

	if (guessed && (!table->compare || !table->compare(row, guessed)))
		return guessed;
	return table->compare ? search_array(row, rows.at, rows.count,
					     table->row_size, table->compare) :
				NULL;
}

void row_detach(struct arena *arena, const struct field_table *table, void *row)
{
	for_each_field(field, table) {
		if (field->type == FIELD_TEXT && *field_text(field, row)) {
			*field_text(field, row) =
				arena_strdup(arena, *field_text(field, row));
		} else if (field->type == FIELD_HIST) {
			struct hist copy = { 0 };

			hist_merge(arena, &copy, field_hist(field, row));
			*field_hist(field, row) = copy;
		}
	}
}

void *rows_allocate(struct arena *arena, const struct field_table *table,
		    size_t count)
{
	return arena_array(arena, vec_capacity(count), table->row_size);
}

struct window window_copy(const struct window *window)
{
	struct window copy = *window;

	copy.arena = (struct arena){ 0 };
	for (const struct field_table *table = window_tables(); table->name;
	     table++) {
		struct row_list rows = rows_in(table, &copy);

		if (table->compare && rows.count)
			rows.at = memcpy(rows_allocate(&copy.arena, table,
						       rows.count),
					 rows.at, rows.count * table->row_size);
		if (table->compare)
			list_in(table, &copy)->at = rows.count ? rows.at : NULL;
		for (size_t i = 0; i < rows.count; i++)
			row_detach(&copy.arena, table,
				   rows.at + i * table->row_size);
	}
	return copy;
}
