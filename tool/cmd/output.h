/* SPDX-License-Identifier: GPL-2.0-only */
/* Where reports go, and in which form. A failed write ends the program. */
#ifndef SATACCT_CMD_OUTPUT_H
#define SATACCT_CMD_OUTPUT_H

#include "cmd/options.h"
#include "render/text.h"

struct output {
	FILE *stream;
	const char *name;
	bool json;
	bool started; /* text reports get a blank line between them */
	struct text_style style;
};

/* @usual takes the output unless the options name a file; "-" is stdout. */
void output_open(struct output *output, const struct options *options,
		 FILE *usual);

/* Renders the report, flushes it, and frees it. */
void output_report(struct output *output, struct report *report);
void output_close(struct output *output);

void output_flush_stream(FILE *stream, const char *name);

#endif
