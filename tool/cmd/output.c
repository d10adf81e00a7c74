// SPDX-License-Identifier: GPL-2.0-only
/* Opening, writing and closing the output. */
#include "cmd/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "render/json.h"
#include "source/recording.h"

static bool wants_colour(FILE *stream)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fileno(stream)) && !(refusal && *refusal) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

static void die_of_write(const char *name)
{
	die(EXIT_FAILED, "cannot write %s: %s; send it somewhere else", name,
	    strerror(errno));
}

void output_open(struct output *output, const struct options *options,
		 FILE *usual)
{
	const char *path = options->given[OPT_OUTPUT];

	*output = (struct output){
		.stream = path ? stdout : usual,
		.name = "the output",
		.json = options->given[OPT_JSON],
		.style.every_row = options->given[OPT_ALL],
		.style.top = (size_t)options->top,
	};
	if (path && strcmp(path, "-") != 0) {
		if (is_recording(path))
			die(EXIT_FAILED,
			    "-o would overwrite the recording %s; name another file",
			    path);
		output->name = path;
		output->stream = fopen(path, "we");
		if (!output->stream)
			die_of_write(path);
	}
	output->style.colour = wants_colour(output->stream);
}

void output_flush_stream(FILE *stream, const char *name)
{
	if (fflush(stream) || ferror(stream))
		die_of_write(name);
}

void output_report(struct output *output, struct report *report)
{
	if (output->json) {
		render_json(output->stream, report);
	} else {
		if (output->started)
			fputc('\n', output->stream);
		render_text(output->stream, report, &output->style);
	}
	output->started = true;
	output_flush_stream(output->stream, output->name);
	report_free(report);
}

void output_close(struct output *output)
{
	output_flush_stream(output->stream, output->name);
	if (output->stream != stdout && output->stream != stderr &&
	    fclose(output->stream))
		die_of_write(output->name);
}
