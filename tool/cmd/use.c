// SPDX-License-Identifier: GPL-2.0-only
/* satacct use, and bare satacct, which adds the worst of offcpu to it. */
#include "analysis/use.h"

#include "analysis/ledger.h"
#include "cmd/watch.h"

#define USE_PARTS                                                 \
	(PART_SYSTEM | SATACCT_PART_CGROUPS | SATACCT_PART_CPUS | \
	 SATACCT_PART_DISKS)
#define OVERVIEW_THREADS 8

static void show_use(struct watch *watch, const struct window *window)
{
	struct report report;

	analyse_use(&report, window, &watch->filter);
	output_report(&watch->output, &report);
}

static void show_overview(struct watch *watch, const struct window *window)
{
	struct text_style *style = &watch->output.style;
	size_t top = style->top;
	struct report report;

	show_use(watch, window);
	if (window->module_missing || watch->output.json)
		return;
	analyse_offcpu(&report, window, &watch->filter, BY_THREAD);
	style->top = top ? top : OVERVIEW_THREADS;
	output_report(&watch->output, &report);
	style->top = top;
}

static int run_use(const struct options *options)
{
	return watch_run(options, USE_PARTS, show_use);
}

static int run_overview(const struct options *options)
{
	return watch_run(options, USE_PARTS | SATACCT_PART_THREADS,
			 show_overview);
}

const struct command use_command = {
	.syntax = { "use", WINDOW_OPTIONS | OPTION(CGROUP) | OPTION(DISK),
		    OPERANDS_INTERVAL, NULL, 0 },
	.usage = "[INTERVAL [COUNT]]",
	.summary =
		"which resource has a queue: utilisation, saturation, errors",
	.description =
		"Shows utilisation, saturation and errors for CPUs, memory, swap, disks, network links, CPU quotas, file descriptors and pids, worst first. Without the module, or without root, it shows what /proc and /sys give.",
	.example = "sudo satacct use 5 3        three reports of five seconds",
	.reports = (const struct report_type *const[]){ &use_report, NULL },
	.run = run_use,
};

const struct command overview_command = {
	.syntax = { NULL, WINDOW_OPTIONS, OPERANDS_INTERVAL, NULL, 0 },
	.usage = "[INTERVAL [COUNT]]",
	.description =
		"Tells where a machine's time went and what it queues for. With no command it shows the table of 'use' and the top of 'offcpu'.",
	.example = "sudo satacct load && sudo satacct",
	.run = run_overview,
};
