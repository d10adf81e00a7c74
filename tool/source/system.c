// SPDX-License-Identifier: GPL-2.0-only
/* CPUs, memory, pressure, network links and limits, from /proc and /sys. */
#include "source/system.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Reads "cpuN" and the numbers after it. The line for all CPUs has no N. */
static bool scan_cpu_line(const char *line, uint64_t *id, uint64_t *values,
			  size_t count)
{
	char *end;

	if (!starts_with(line, "cpu") || !isdigit((unsigned char)line[3]))
		return false;
	*id = strtoull(line + 3, &end, 10);
	scan_numbers(end, values, count);
	return true;
}

static void read_stat(struct tree *tree, struct arena *arena,
		      struct system *system)
{
	char *text = tree_read(tree, "/proc/stat");
	const char *line;

	system->runnable = keyed_number(text, "procs_running");
	while ((line = next_line(&text))) {
		struct sys_cpu cpu = { .run_delay_ns = ABSENT,
				       .machine_checks = ABSENT };

		if (scan_cpu_line(line, &cpu.id, cpu.ticks, TICK_COUNT))
			*vec_push(arena, &system->cpus) = cpu;
	}
	vec_sort(&system->cpus, compare_ids);
}

static void read_schedstat(struct tree *tree, struct system *system)
{
	char *text = tree_read(tree, "/proc/schedstat");
	const char *line;

	while ((line = next_line(&text))) {
		uint64_t id, fields[8];
		struct sys_cpu *cpu;

		if (!scan_cpu_line(line, &id, fields, ARRAY_SIZE(fields)))
			continue;
		cpu = vec_find(&system->cpus, &id, compare_ids);
		/* A run time of zero means that nothing is being counted. */
		if (cpu && fields[6])
			cpu->run_delay_ns = fields[7];
	}
}

/* The line has a column for each online CPU, as /proc/stat has a line. */
static void read_machine_checks(struct tree *tree, struct system *system)
{
	const char *text = tree_read(tree, "/proc/interrupts");
	const char *line = text ? strstr(text, "MCE:") : NULL;
	size_t count = system->cpus.count;
	uint64_t *checks;

	if (!line || !count)
		return;
	checks = arena_array(&tree->scratch, count + 1, sizeof(*checks));
	scan_numbers(line + strlen("MCE:"), checks, count + 1);
	if (checks[count - 1] == ABSENT || checks[count] != ABSENT)
		return;
	for (size_t i = 0; i < count; i++)
		system->cpus.at[i].machine_checks = checks[i];
}

static struct sys_pressure read_pressure(struct tree *tree, const char *name)
{
	char *text = tree_read(tree, "/proc/pressure/%s", name);
	struct sys_pressure pressure = { ABSENT,
					 ABSENT,
					 { ABSENT, ABSENT, ABSENT } };
	const char *line;

	while ((line = next_line(&text))) {
		const char *total = strstr(line, "total=");
		uint64_t us;

		scan_numbers(total ? total + strlen("total=") : NULL, &us, 1);
		if (starts_with(line, "some "))
			pressure.some_ns = scaled(us, NS_PER_US);
		else if (starts_with(line, "full "))
			pressure.full_ns = scaled(us, NS_PER_US);
	}
	return pressure;
}

static void read_memory(struct tree *tree, struct sys_memory *memory)
{
	char *text = tree_read(tree, "/proc/meminfo");
	const char *line;

	memory->total = scaled(keyed_number(text, "MemTotal"), 1024);
	memory->available = scaled(keyed_number(text, "MemAvailable"), 1024);
	memory->swap_total = scaled(keyed_number(text, "SwapTotal"), 1024);
	memory->swap_free = scaled(keyed_number(text, "SwapFree"), 1024);

	text = tree_read(tree, "/proc/vmstat");
	memory->swapped_in = keyed_number(text, "pswpin");
	memory->swapped_out = keyed_number(text, "pswpout");
	memory->oom_kills = keyed_number(text, "oom_kill");

	/* One counter in older kernels, and one for each zone in newer. */
	memory->reclaim_stalls = ABSENT;
	while ((line = next_line(&text))) {
		uint64_t stalls;

		if (!starts_with(line, "allocstall"))
			continue;
		scan_numbers(strchr(line, ' '), &stalls, 1);
		if (memory->reclaim_stalls != ABSENT)
			stalls = add_known(stalls, memory->reclaim_stalls);
		memory->reclaim_stalls = stalls;
	}
}

static void read_links(struct tree *tree, struct arena *arena,
		       struct system *system)
{
	char *text = tree_read(tree, "/proc/net/dev");
	char *line;

	while ((line = next_line(&text))) {
		char *colon = strrchr(line, ':');
		struct sys_link *link;
		uint64_t fields[2][8];

		if (!colon)
			continue;
		*colon = '\0';
		scan_numbers(colon + 1, &fields[0][0], 16);
		link = vec_push(arena, &system->links);
		link->name = arena_strdup(arena, line + strspn(line, " "));
		link->index = tree_number(tree, "/sys/class/net/%s/ifindex",
					  link->name);
		link->speed_mbit = tree_number(tree, "/sys/class/net/%s/speed",
					       link->name);
		/* Older kernels print an unknown speed, -1, as unsigned. */
		if (!link->speed_mbit || link->speed_mbit == UINT16_MAX ||
		    link->speed_mbit == UINT32_MAX)
			link->speed_mbit = ABSENT;
		for (int i = 0; i < 2; i++) {
			link->bytes[i] = fields[i][0];
			link->packets[i] = fields[i][1];
			link->errors[i] = fields[i][2];
			link->drops[i] = fields[i][3];
			link->overruns[i] = fields[i][4];
		}
	}
	vec_sort(&system->links, compare_names);
}

static void read_limits(struct tree *tree, struct sys_limits *limits)
{
	const char *load = tree_read(tree, "/proc/loadavg");
	const char *slash = load ? strchr(load, '/') : NULL;
	uint64_t files[3];

	scan_numbers(tree_read(tree, "/proc/sys/fs/file-nr"), files, 3);
	limits->files = rise(files[1], files[0]);
	limits->files_max = files[2];
	scan_numbers(slash ? slash + 1 : NULL, &limits->threads, 1);
	limits->threads_max = tree_number(tree, "/proc/sys/kernel/threads-max");
	limits->pid_max = tree_number(tree, "/proc/sys/kernel/pid_max");
}

static uint64_t read_uptime(struct tree *tree)
{
	const char *text = tree_read(tree, "/proc/uptime");
	double seconds = text ? strtod(text, NULL) : 0;

	if (!(seconds > 0 && seconds < 1e10))
		return ABSENT;
	return (uint64_t)(seconds * 100 + 0.5) * 10 * NS_PER_MS;
}

void system_read(struct tree *tree, struct arena *arena, struct system *system)
{
	system_init(system);
	system->span_ns = read_uptime(tree);
	read_stat(tree, arena, system);
	read_schedstat(tree, system);
	system->pressure[PRESSURE_CPU] = read_pressure(tree, "cpu");
	system->pressure[PRESSURE_MEMORY] = read_pressure(tree, "memory");
	system->pressure[PRESSURE_IO] = read_pressure(tree, "io");
	disks_read(tree, arena, system);
	read_memory(tree, &system->memory);
	read_links(tree, arena, system);
	quotas_read(tree, arena, system);
	read_machine_checks(tree, system);
	read_limits(tree, &system->limits);
}
