// SPDX-License-Identifier: GPL-2.0-only
/* satacct diff: how two profiles differ. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/command.h"
#include "cmd/output.h"
#include "render/profile.h"
#include "source/capture_file.h"
#include "source/folded.h"
#include "util/units.h"

/* Windows that differ by less than this share count as equally long. */
#define SAME_LENGTH 0.05

struct side {
	const char *role, *name;
	struct profile profile;
};

static enum profile_format choose_format(const struct options *options)
{
	const char *name = options->given[OPT_FORMAT];
	const char *path = options->given[OPT_OUTPUT];
	int format = PROFILE_TEXT;

	if (name)
		format = profile_format_named(name);
	else if (path && strcmp(path, "-") != 0)
		format = profile_format_of_file(path);
	if (format == PROFILE_PPROF)
		die(EXIT_USAGE,
		    "diff writes no pprof: give pprof the two profiles, one as -diff_base");
	if (format < 0 && name)
		die(EXIT_USAGE, "--format takes html|svg|folded|text, not '%s'",
		    name);
	if (format < 0)
		die(EXIT_USAGE,
		    "the name '%s' tells no format: end it in .html, .svg, .folded or .txt, or give --format",
		    path);
	return (enum profile_format)format;
}

static void check_usage(const struct options *options)
{
	const char *compare = options->given[OPT_COMPARE];
	char **files = options->operands;

	if (!files[0] || !files[1] || files[2])
		die(EXIT_USAGE,
		    "diff takes two files, BEFORE and AFTER; see 'satacct help diff'");
	if (!strcmp(files[0], "-") && !strcmp(files[1], "-"))
		die(EXIT_USAGE, "only one file can be standard input");
	if (compare && strcmp(compare, "shares") != 0 &&
	    strcmp(compare, "totals") != 0)
		die(EXIT_USAGE, "--compare takes shares|totals, not '%s'",
		    compare);
}

static void refuse_to_overwrite(FILE *in, const char *path)
{
	struct stat input, output;

	if (path && !stat(path, &output) && !fstat(fileno(in), &input) &&
	    S_ISREG(input.st_mode) && input.st_dev == output.st_dev &&
	    input.st_ino == output.st_ino)
		die(EXIT_USAGE,
		    "%s is one of the files to compare: write to another",
		    path);
}

/* What a file is follows from what is in it, never from its name. */
static int read_profile(FILE *in, struct side *side,
			const struct options *options, struct error *error)
{
	const struct capture_names names = {
		.symfs = options->given[OPT_SYMFS],
		.kernel_symbols = options->given[OPT_KERNEL_SYMBOLS],
	};

	if (capture_file_is_next(in))
		return capture_file_load(in, side->name, &names, &side->profile,
					 error);
	return folded_load(in, side->name, &side->profile, error);
}

static void load_side(struct side *side, const char *path,
		      const struct options *options)
{
	bool is_stdin = !strcmp(path, "-");
	FILE *in = is_stdin ? stdin : fopen(path, "re");
	struct error error;

	if (!in)
		die(EXIT_FAILED, "cannot read %s: %s", path, strerror(errno));
	side->name = is_stdin ? "standard input" : path;
	refuse_to_overwrite(in, options->given[OPT_OUTPUT]);
	if (read_profile(in, side, options, &error))
		die(EXIT_FAILED, "%s", error.text);
	if (!is_stdin)
		fclose(in);
	vec_for_each(text, &side->profile.notices)
		*text = arena_join(&side->profile.arena, side->role, ": ",
				   *text);
}

static const char *length_caveat(struct arena *arena,
				 const struct profile *before,
				 const struct profile *after)
{
	double first = (double)before->window_ns;
	double second = (double)after->window_ns;

	if (fabs(second - first) <= SAME_LENGTH * fmax(first, second))
		return NULL;
	return arena_printf(
		arena,
		"The captures last %s and %s, and times are compared as they are; --compare shares evens that out.",
		format_ns(arena, first), format_ns(arena, second));
}

/* Gives a sentence on what the choice means, or NULL if it needs none. */
static const char *choose_scale(const struct profile *before,
				struct profile *after, const char *compare)
{
	int folded = !!before->per_count + !!after->per_count;

	after->compare_shares = compare ? !strcmp(compare, "shares") : folded;
	if (after->compare_shares && compare)
		return "Shares of each profile's total are compared.";
	if (after->compare_shares)
		return "Folded stacks state no unit, so shares of each profile's total are compared; --compare totals takes the values as they are.";
	if (folded)
		return folded == 1 ?
			       "The folded values are taken for microseconds." :
			       NULL;
	return length_caveat(&after->arena, before, after);
}

static void add_notice(struct profile *profile, const char *text)
{
	if (text)
		*vec_push(&profile->arena, &profile->notices) = text;
}

static int run_diff(const struct options *options)
{
	struct side before = { .role = "Before" }, after = { .role = "After" };
	struct profile *profile = &after.profile;
	enum profile_format format;
	struct output output;

	check_usage(options);
	format = choose_format(options);
	load_side(&before, options->operands[0], options);
	load_side(&after, options->operands[1], options);
	add_notice(profile, choose_scale(&before.profile, profile,
					 options->given[OPT_COMPARE]));
	if (profile->compare_shares &&
	    (!before.profile.stacks.count || !profile->stacks.count))
		die(EXIT_FAILED, "%s holds no stack, so it has no shares",
		    profile->stacks.count ? before.name : after.name);
	profile->title = arena_printf(&profile->arena, "Change from %s to %s",
				      before.name, after.name);

	output_open(&output, options, stdout);
	render_profile(output.stream, format, profile, &before.profile,
		       &output.style);
	output_close(&output);

	/* Folded stacks have no place for them. */
	if (format == PROFILE_FOLDED) {
		vec_for_each(text, &profile->notices)
			notice("%s", *text);
		vec_for_each(text, &before.profile.notices)
			notice("%s", *text);
	}
	profile_free(&before.profile);
	profile_free(profile);
	return EXIT_DONE;
}

const struct command diff_command = {
	.syntax = { "diff",
		    OPTION(FORMAT) | OPTION(COMPARE) | OPTION(SYMFS) |
			    OPTION(KERNEL_SYMBOLS) | OPTION(TOP) | OPTION(ALL) |
			    OPTION(OUTPUT),
		    OPERANDS_ANY, NULL, 0 },
	.usage = "BEFORE AFTER",
	.summary = "how two profiles differ, as text or a flame graph",
	.description =
		"Compares two raw captures or files of folded stacks, from satacct or any other profiler; - is standard input. It lists the stacks that changed most, or writes html, svg or folded stacks with two values. In a graph, red grew and blue shrank or is gone. Captures are compared by time. Folded stacks state no unit, so they are compared by shares.",
	.example = "satacct diff monday.raw tuesday.raw -o change.html",
	.run = run_diff,
};
