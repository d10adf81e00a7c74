/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line. One table of options drives both parsing and help. */
#ifndef SATACCT_CMD_OPTIONS_H
#define SATACCT_CMD_OPTIONS_H

#include <stdio.h>

#include "util/base.h"

/* A command accepts a set of these; any other is wrong usage. */
enum option_id {
	OPT_PID,
	OPT_CGROUP,
	OPT_DISK,
	OPT_BY,
	OPT_HIST,
	OPT_ON_CPU,
	OPT_BUSY,
	OPT_SINCE_LOAD,
	OPT_SYSROOT,
	OPT_TOP,
	OPT_ALL,
	OPT_JSON,
	OPT_OUTPUT,
	OPT_HELP,
	OPT_COUNT
};

#define OPTION(name) (1U << OPT_##name)
#define OUTPUT_OPTIONS (OPTION(JSON) | OPTION(OUTPUT))
#define REPORT_OPTIONS (OUTPUT_OPTIONS | OPTION(TOP) | OPTION(ALL))
#define WINDOW_OPTIONS (REPORT_OPTIONS | OPTION(SINCE_LOAD) | OPTION(SYSROOT))

enum operands {
	OPERANDS_NONE,
	OPERANDS_INTERVAL, /* [INTERVAL [COUNT]] */
	OPERANDS_COMMAND, /* options end at the first operand */
	OPERANDS_ANY,
};

struct syntax {
	const char *name; /* NULL for bare satacct */
	unsigned int options;
	enum operands operands;
	const char *groupings; /* what --by takes: "cpu|cgroup" */
};

struct options {
	const char *given[OPT_COUNT]; /* as typed; "" for a flag; else NULL */
	uint64_t pid, top;
	uint64_t interval_ns;
	uint64_t count; /* of windows; 0 for no end */
	char **operands; /* ends with NULL */
};

/* @argv[0] is skipped, and the rest may be reordered. */
int options_parse(struct options *options, const struct syntax *syntax,
		  char **argv, struct error *error);
void options_print_help(FILE *out, const struct syntax *syntax);

/* Whether "--by @grouping" was given. */
bool options_by(const struct options *options, const char *grouping);

#endif
