// SPDX-License-Identifier: GPL-2.0-only
/* satacct export: the metrics on stdout, or in a file that is always whole. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/exporter.h"
#include "cmd/output.h"
#include "cmd/ticker.h"

/* The collector runs as a user of its own, whatever our umask. */
#define USUAL_MODE 0644

/* Gives 0 or an errno value. The draft's name does not end in ".prom". */
static int replace_file(const char *path, const char *text, size_t size)
{
	struct arena arena = { 0 };
	char *draft = arena_printf(&arena, "%s.XXXXXX", path);
	const int fd = mkstemp(draft);
	int failure = fd < 0 ? errno : 0;
	struct stat old;

	if (fd >= 0) {
		const bool existed = !stat(path, &old);

		errno = ENOSPC; /* what a short write means */
		if (write(fd, text, size) != (ssize_t)size ||
		    fchmod(fd, existed ? old.st_mode & 0666 : USUAL_MODE) ||
		    (existed && fchown(fd, old.st_uid, old.st_gid) &&
		     errno != EPERM))
			failure = errno;
		if (close(fd) || (!failure && rename(draft, path)))
			failure = errno;
		if (failure)
			unlink(draft);
	}
	arena_free(&arena);
	return failure;
}

/* Once a file has been written, a full disk is worth waiting out. */
static bool write_file(struct exporter *exporter, const char *path,
		       bool is_first, bool was_failing)
{
	int failure;

	/* Under the lock, so that an older run cannot replace a newer's file. */
	exporter_read(exporter);
	failure = replace_file(path, exporter->text, exporter->size);
	exporter_release(exporter);
	if (failure && is_first)
		die(EXIT_FAILED, "cannot write %s: %s; send it somewhere else",
		    path, strerror(failure));
	if (failure && !was_failing)
		notice("cannot write %s: %s; trying again at each interval",
		       path, strerror(failure));
	return !failure;
}

static bool repeat(struct exporter *exporter, const struct options *options,
		   const char *path)
{
	struct ticker ticker = { options->interval_ns, monotonic_ns() };
	bool written = write_file(exporter, path, true, false);

	for (uint64_t done = 1; done != options->count; done++) {
		ticker_advance(&ticker);
		ticker_sleep(&ticker, -1);
		if (interrupted())
			break;
		written = write_file(exporter, path, false, !written);
	}
	return written;
}

/* A rename would put a file in the place of /dev/null or a pipe. */
static bool is_stream(const char *path)
{
	struct stat status;

	return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout") ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode));
}

static int run_export(const struct options *options)
{
	const char *path = options->given[OPT_OUTPUT];
	struct exporter exporter;
	bool written = true;

	if (is_stream(path) && options->count != 1)
		die(EXIT_USAGE,
		    "an interval needs a file to replace each time; give -o FILE");
	exporter_open(&exporter, options);
	if (is_stream(path)) {
		struct output output;

		output_open(&output, options, stdout);
		exporter_read(&exporter);
		exporter_release(&exporter);
		fwrite(exporter.text, 1, exporter.size, output.stream);
		output_close(&output);
	} else {
		char *target = realpath(path, NULL);

		written = repeat(&exporter, options, target ? target : path);
		free(target);
	}
	exporter_close(&exporter);
	return written && exporter.up ? EXIT_DONE : EXIT_FAILED;
}

const struct command export_command = {
	.syntax = { "export", EXPORTER_OPTIONS | OPTION(OUTPUT),
		    OPERANDS_INTERVAL, NULL, 0 },
	.usage = "[INTERVAL [COUNT]]",
	.summary = "metrics for Prometheus, on stdout or in a file",
	.description =
		"Prints counters and histograms in Prometheus's text format: the time of the machine and of each cgroup by state, waits for a CPU, blocked time, throttling and disk latency. With -o the file is replaced in one step, as node_exporter's textfile collector needs, and again every INTERVAL. Without the module it gives 'satacct_up 0' and exits with 1.",
	.example =
		"sudo satacct export -o /var/lib/prometheus/node-exporter/satacct.prom 15",
	.run = run_export,
};
