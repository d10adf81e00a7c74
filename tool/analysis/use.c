// SPDX-License-Identifier: GPL-2.0-only
/* The USE table's frame, and its rows for memory, swap, links and limits. */
#include <string.h>

#include "analysis/use_row.h"

#define MANY_ROWS 8

const char *const verdict_names[VERDICT_COUNT] = {
	[VERDICT_UNKNOWN] = "unknown", [VERDICT_OK] = "ok",
	[VERDICT_BUSY] = "busy",       [VERDICT_SATURATED] = "saturated",
	[VERDICT_ERRORS] = "errors",
};

static const struct column columns[USE_COLUMNS] = {
	{ "resource", CELL_NAME, "RESOURCE",
	  "cpu, memory, swap, disk, net, cgroup, fds or pids" },
	{ "name", CELL_NAME, NULL, "which one: all, cpu0, sda, eth0, /web" },
	{ "verdict", CELL_NAME, "VERDICT",
	  "errors, saturated (work queues for it), busy (little room, but no queue seen), ok or unknown" },
	{ "utilisation", CELL_FIGURES, "UTILISATION",
	  "how much of it is used" },
	{ "saturation", CELL_FIGURES, "SATURATION",
	  "how much work waits for it; 'waiting' is the mean number" },
	{ "errors", CELL_FIGURES, "ERRORS", "what failed within the window" },
};

const struct report_type use_report = {
	.layout = LAYOUT_USE,
	.columns = columns,
	.column_count = USE_COLUMNS,
};

struct use_row *use_add_row(struct use *use, const char *resource,
			    const char *name)
{
	struct use_row *row = vec_push(&use->report->arena, &use->rows);

	row->resource = resource;
	row->name = name;
	if (use->rows.count > 1)
		row->group = row[-1].group +
			     (strcmp(row[-1].resource, resource) != 0);
	return row;
}

double use_figure(struct use *use, struct figures *cell, const char *name,
		  double value, enum unit unit, const char *why_not)
{
	struct arena *arena = &use->report->arena;
	const char *resource = use->rows.at[use->rows.count - 1].resource;

	*vec_push(arena, cell) = (struct figure){ name, value, unit, 0 };
	if (isnan(value))
		report_not_measured(use->report,
				    arena_join(arena, resource, ".", name),
				    why_not);
	return value;
}

double use_detail(struct use *use, struct figures *cell, const char *name,
		  double value, enum unit unit, const char *why_not)
{
	use_figure(use, cell, name, value, unit, why_not);
	cell->at[cell->count - 1].shown_from = unit == UNIT_SHARE ? 0.02 :
								    0.005;
	return value;
}

double use_pressure(struct use *use, struct use_row *row,
		    enum pressure_kind kind)
{
	const struct system *system = &use->window->system;
	const struct sys_pressure *pressure = &system->pressure[kind];
	const char *why_not =
		"PSI is off; it needs CONFIG_PSI, and maybe psi=1";
	double some = share(known(pressure->some_ns), known(system->span_ns));

	use_figure(use, &row->saturation, "psi_some", some, UNIT_SHARE,
		   why_not);
	/* For a whole machine's CPUs, "full" has no meaning. */
	if (kind != PRESSURE_CPU)
		use_detail(use, &row->saturation, "psi_full",
			   share(known(pressure->full_ns),
				 known(system->span_ns)),
			   UNIT_SHARE,
			   isnan(some) ? why_not : "PSI has no such line here");
	return some;
}

void use_judge(struct use_row *row, double utilisation, double busy_from,
	       bool queueing, double errors)
{
	if (errors > 0)
		row->verdict = VERDICT_ERRORS;
	else if (queueing)
		row->verdict = VERDICT_SATURATED;
	else if (utilisation >= busy_from)
		row->verdict = VERDICT_BUSY;
	else
		row->verdict = isnan(utilisation) ? VERDICT_UNKNOWN :
						    VERDICT_OK;
	row->weight += isnan(utilisation) ? 0 : utilisation;
}

static void use_memory(struct use *use)
{
	const struct sys_memory *memory = &use->window->system.memory;
	struct use_row *row = use_add_row(use, "memory", "memory");
	const char *why_not = "/proc/meminfo has no MemAvailable";
	double used, pressure, stalls, kills;

	used = use_figure(use, &row->utilisation, "used",
			  share(known(rise(memory->available, memory->total)),
				known(memory->total)),
			  UNIT_SHARE, why_not);
	use_figure(use, &row->utilisation, "available",
		   known(memory->available), UNIT_BYTES, why_not);
	pressure = use_pressure(use, row, PRESSURE_MEMORY);
	stalls = use_detail(use, &row->saturation, "reclaims",
			    per_second(use, known(memory->reclaim_stalls)),
			    UNIT_PER_S, NOT_COUNTED);
	kills = use_figure(use, &row->errors, "oom_kills",
			   known(memory->oom_kills), UNIT_COUNT, NOT_COUNTED);
	use_judge(row, used, MEMORY_BUSY_SHARE,
		  isnan(pressure) ? stalls >= RECLAIM_STALL_RATE :
				    pressure >= MEMORY_PRESSURE_SHARE,
		  kills);
	row->pinned = true;
}

static void use_swap(struct use *use)
{
	const struct sys_memory *memory = &use->window->system.memory;
	struct use_row *row = use_add_row(use, "swap", "swap");
	const char *why_not = "/proc/meminfo does not list swap";
	double used = 0, in, out;

	if (memory->swap_total)
		used = use_figure(use, &row->utilisation, "used",
				  share(known(rise(memory->swap_free,
						   memory->swap_total)),
					known(memory->swap_total)),
				  UNIT_SHARE, why_not);
	use_figure(use, &row->utilisation, "total", known(memory->swap_total),
		   UNIT_BYTES, why_not);
	in = use_figure(use, &row->saturation, "in",
			per_second(use, known(memory->swapped_in)),
			UNIT_PAGES_PER_S, NOT_COUNTED);
	out = use_detail(use, &row->saturation, "out",
			 per_second(use, known(memory->swapped_out)),
			 UNIT_PAGES_PER_S, NOT_COUNTED);
	use_figure(use, &row->errors, "errors", NAN, UNIT_COUNT, NOT_COUNTED);
	use_judge(row, used, BUSY_SHARE,
		  in >= SWAP_PAGE_RATE && out >= SWAP_PAGE_RATE, 0);
	row->pinned = true;
}

static double both_ways(const uint64_t counters[2])
{
	return known(add_known(counters[0], counters[1]));
}

static void use_link(struct use *use, const struct sys_link *link)
{
	struct use_row *row = use_add_row(use, "net", link->name);
	double in = per_second(use, known(link->bytes[0]));
	double out = per_second(use, known(link->bytes[1]));
	double dropped = both_ways(link->drops) + both_ways(link->overruns);
	double used, drops, errors;

	/* Each direction has the whole speed to itself. */
	used = use_figure(
		use, &row->utilisation, "used",
		share(8 * fmax(in, out), 1e6 * known(link->speed_mbit)),
		UNIT_SHARE,
		link->speed_mbit == ABSENT ? "the link reports no speed" :
					     NO_BASELINE);
	use_figure(use, &row->utilisation, "in", in, UNIT_BYTES_PER_S,
		   NO_BASELINE);
	use_figure(use, &row->utilisation, "out", out, UNIT_BYTES_PER_S,
		   NO_BASELINE);
	drops = use_figure(use, &row->saturation, "drops",
			   per_second(use, dropped), UNIT_PER_S, NO_BASELINE);
	errors = use_figure(use, &row->errors, "errors",
			    both_ways(link->errors), UNIT_COUNT, NO_BASELINE);
	/* With no speed to be near, a link that drops nothing is keeping up. */
	use_judge(row, isnan(used) && !isnan(drops) ? 0 : used, BUSY_SHARE,
		  drops >= DROP_RATE &&
			  dropped >= DROP_SHARE * both_ways(link->packets),
		  errors);
	row->weight = isnan(in + out) ? 0 : in + out;
	row->quiet = !(in + out + drops > 0);
}

static void use_limit(struct use *use, const char *name, uint64_t count,
		      uint64_t limit)
{
	struct use_row *row = use_add_row(use, name, name);
	const char *why_not = "/proc does not give it";
	double used = share(known(count), known(limit));

	use_figure(use, &row->utilisation, "used", used, UNIT_SHARE, why_not);
	use_figure(use, &row->utilisation, "in_use", known(count), UNIT_COUNT,
		   why_not);
	use_figure(use, &row->saturation, "left", known(rise(count, limit)),
		   UNIT_COUNT, why_not);
	use_figure(use, &row->errors, "errors", NAN, UNIT_COUNT, NOT_COUNTED);
	use_judge(row, used, BUSY_SHARE, used >= EXHAUSTED_SHARE, 0);
	row->pinned = true;
}

static void use_limits(struct use *use)
{
	const struct sys_limits *limits = &use->window->system.limits;

	use_limit(use, "fds", limits->files, limits->files_max);
	use_limit(use, "pids", limits->threads,
		  limits->pid_max < limits->threads_max ? limits->pid_max :
							  limits->threads_max);
}

static int worst_first(const void *left, const void *right)
{
	const struct use_row *a = left, *b = right;
	enum verdict rank_a = a->verdict > VERDICT_OK ? a->verdict : VERDICT_OK;
	enum verdict rank_b = b->verdict > VERDICT_OK ? b->verdict : VERDICT_OK;

	if (rank_a != rank_b)
		return compare_u64(rank_b, rank_a);
	if (a->group != b->group)
		return compare_u64(a->group, b->group);
	if (a->pinned != b->pinned)
		return b->pinned - a->pinned;
	if (a->weight < b->weight || a->weight > b->weight)
		return a->weight < b->weight ? 1 : -1;
	return strverscmp(a->name, b->name);
}

/*
 * Idle rows are folded, as is all but the worst few of a resource: 256 busy
 * CPUs must not push a failing disk off the screen.
 */
static void add_to_report(struct use *use)
{
	struct report *report = use->report;
	size_t *shown =
		arena_array(&report->arena, use->rows.count, sizeof(*shown));
	bool filtered = use->filter->disk || use->filter->cgroup;

	vec_sort(&use->rows, worst_first);
	vec_for_each(judged, &use->rows) {
		struct row *row = report_add_row(report);
		bool fine = judged->verdict <= VERDICT_OK;

		row->cells[USE_RESOURCE] = name_cell(judged->resource);
		row->cells[USE_NAME] = name_cell(judged->name);
		row->cells[USE_VERDICT] =
			name_cell(verdict_names[judged->verdict]);
		row->cells[USE_UTILISATION].figures = judged->utilisation;
		row->cells[USE_SATURATION].figures = judged->saturation;
		row->cells[USE_ERRORS].figures = judged->errors;
		for (int i = USE_UTILISATION; i < USE_COLUMNS; i++)
			row->cells[i].applies = true;
		row->pinned = judged->pinned;
		if (row->pinned || filtered)
			continue;
		row->quiet = judged->redundant || (fine && judged->quiet) ||
			     shown[judged->group]++ >=
				     (fine ? MANY_ROWS / 2 : MANY_ROWS);
	}
}

void analyse_use(struct report *report, const struct window *window,
		 const struct filter *filter)
{
	struct use use = { .report = report,
			   .window = window,
			   .filter = filter };

	report_init(report, &use_report, window);
	report->title = "Utilisation, saturation and errors";
	report->noun = "row";
	report->if_empty = "No cgroup there has a CPU quota.";

	if (filter->disk)
		use_disks(&use);
	if (filter->cgroup)
		use_quotas(&use);
	if (!filter->disk && !filter->cgroup) {
		use_cpus(&use);
		use_memory(&use);
		use_swap(&use);
		use_disks(&use);
		vec_for_each(link, &window->system.links)
			use_link(&use, link);
		use_quotas(&use);
		use_limits(&use);
	}
	add_to_report(&use);

	if (window->module_missing)
		report_note(
			report,
			"The module would add measured queues for each CPU, disk and quota, disk errors, and where each thread's time went.");
	else if (window->module.span_ns != window->system.span_ns &&
		 window->from_start)
		report_note(
			report,
			"Figures from /proc and /sys count from boot, the module's from its load.");
}
