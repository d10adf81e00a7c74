// SPDX-License-Identifier: GPL-2.0-only
/* Reads the settings that a recording notes. One that is absent is left out. */
#include "source/settings.h"

#include <inttypes.h>
#include <string.h>

static void add(struct tree *tree, struct settings *settings, const char *owner,
		const char *name, const char *value)
{
	struct arena *arena = &tree->scratch;

	if (value && *value)
		*vec_push(arena, settings) = (struct setting){
			arena_join(arena, owner, ".", name),
			arena_strndup(arena, value, strcspn(value, "\n")),
		};
}

/* Of "none [mq-deadline] bfq". */
static const char *chosen(char *choices)
{
	char *start = choices ? strchr(choices, '[') : NULL;

	if (!start)
		return choices;
	start[strcspn(start, "]")] = '\0';
	return start + 1;
}

static void add_disk(struct tree *tree, struct settings *settings,
		     const char *name)
{
	char *directory = arena_printf(&tree->scratch, "/sys/block/%s", name);

	/* cciss/c0d0 is cciss!c0d0 there. */
	for (char *at = directory + strlen("/sys/block/"); *at; at++)
		if (*at == '/')
			*at = '!';
	add(tree, settings, name, "scheduler",
	    chosen(tree_read(tree, "%s/queue/scheduler", directory)));
	add(tree, settings, name, "nr_requests",
	    tree_read(tree, "%s/queue/nr_requests", directory));
	add(tree, settings, name, "name",
	    tree_read(tree, "%s/dm/name", directory));
}

struct settings settings_read(struct tree *tree, const struct window *window)
{
	const struct system *system = &window->system;
	struct arena *arena = &tree->scratch;
	struct settings settings = { 0 };

	add(tree, &settings, NULL, "host",
	    tree_read(tree, "/proc/sys/kernel/hostname"));
	add(tree, &settings, NULL, "kernel",
	    tree_read(tree, "/proc/sys/kernel/osrelease"));
	add(tree, &settings, NULL, "kernel_build",
	    tree_read(tree, "/proc/sys/kernel/version"));
	add(tree, &settings, NULL, "cpus",
	    arena_printf(arena, "%zu", system->cpus.count));
	vec_for_each(cpu, &system->cpus) {
		const char *name = arena_printf(arena, "cpu%" PRIu64, cpu->id);

		add(tree, &settings, name, "governor",
		    tree_read(
			    tree,
			    "/sys/devices/system/cpu/%s/cpufreq/scaling_governor",
			    name));
	}
	vec_for_each(quota, &system->quotas)
		add(tree, &settings, quota->path, "quota",
		    arena_printf(arena, "%" PRIu64 " us in %" PRIu64 " us",
				 quota->quota_us, quota->period_us));
	vec_for_each(disk, &system->disks)
		add_disk(tree, &settings, disk->name);
	vec_sort(&settings, compare_names);
	return settings;
}
