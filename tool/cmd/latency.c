// SPDX-License-Identifier: GPL-2.0-only
/* satacct runq, disk and throttle: the commands that print histograms. */
#include "analysis/latency.h"

#include "cmd/watch.h"

static struct runq_view runq_view(const struct options *options)
{
	struct runq_view view = {
		.on_cpu = options->given[OPT_ON_CPU],
		.busy = options->given[OPT_BUSY],
	};

	if (options->given[OPT_BY])
		view.by = options_by(options, "cpu") ? BY_CPU : BY_CGROUP;
	return view;
}

static void show_runq(struct watch *watch, const struct window *window)
{
	struct runq_view view = runq_view(watch->options);
	struct report report;

	analyse_runq(&report, window, &watch->filter, &view);
	output_report(&watch->output, &report);
}

static int run_runq(const struct options *options)
{
	struct runq_view view = runq_view(options);

	if (view.by != BY_CGROUP && !options->given[OPT_CGROUP])
		return watch_run(options, SATACCT_PART_CPUS, show_runq);
	if (view.by == BY_CPU || view.on_cpu || view.busy)
		die(EXIT_USAGE,
		    "--by cpu, --on-cpu and --busy are not kept for cgroups; drop them, or -c and --by cgroup");
	return watch_run(options, SATACCT_PART_CGROUPS, show_runq);
}

const struct command runq_command = {
	.syntax = { "runq",
		    WINDOW_OPTIONS | OPTION(CGROUP) | OPTION(BY) |
			    OPTION(ON_CPU) | OPTION(BUSY),
		    OPERANDS_INTERVAL, "cpu|cgroup", 0 },
	.usage = "[INTERVAL [COUNT]]",
	.summary = "how long threads waited for a CPU",
	.description =
		"Shows a histogram of the waits for a CPU. Time held back by a quota is not in it: see 'satacct throttle'.",
	.example = "sudo satacct runq --by cgroup 5 1",
	.reports = (const struct report_type *const[]){ &runq_report, NULL },
	.run = run_runq,
};

static void show_disk(struct watch *watch, const struct window *window)
{
	struct report report;

	analyse_disk(&report, window, &watch->filter);
	output_report(&watch->output, &report);
}

static int run_disk(const struct options *options)
{
	return watch_run(options, SATACCT_PART_DISKS, show_disk);
}

const struct command disk_command = {
	.syntax = { "disk", WINDOW_OPTIONS | OPTION(DISK), OPERANDS_INTERVAL,
		    NULL, 0 },
	.usage = "[INTERVAL [COUNT]]",
	.summary =
		"how long disk requests queued, and how long they were served",
	.description =
		"Shows histograms for each disk and operation. Long queue times mean too much work for the disk; long service times mean a slow disk.",
	.example = "sudo satacct disk -d /dev/sda 10 1",
	.reports = (const struct report_type *const[]){ &disk_report, NULL },
	.run = run_disk,
};

static void show_throttle(struct watch *watch, const struct window *window)
{
	struct report report;

	analyse_throttle(&report, window, &watch->filter);
	output_report(&watch->output, &report);
}

static int run_throttle(const struct options *options)
{
	return watch_run(options, SATACCT_PART_CGROUPS, show_throttle);
}

const struct command throttle_command = {
	.syntax = { "throttle", WINDOW_OPTIONS | OPTION(CGROUP),
		    OPERANDS_INTERVAL, NULL, 0 },
	.usage = "[INTERVAL [COUNT]]",
	.summary = "how long cgroups were held back by their CPU quotas",
	.description =
		"Shows how long each cgroup was stopped for having spent its CPU quota, and how much time its threads lost to that.",
	.example = "sudo satacct throttle -c /web --since-load",
	.reports =
		(const struct report_type *const[]){ &throttle_report, NULL },
	.run = run_throttle,
};
