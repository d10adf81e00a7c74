// SPDX-License-Identifier: GPL-2.0-only
/* satacct record. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "analysis/trigger.h"
#include "cmd/command.h"
#include "cmd/record_stacks.h"
#include "source/backlog.h"
#include "source/marks.h"
#include "source/settings.h"
#include "source/source.h"
#include "util/units.h"

#define RECORDED_PARTS                                                   \
	(PART_SYSTEM | PART_PROCESSES | SATACCT_PART_THREADS |           \
	 SATACCT_PART_CGROUPS | SATACCT_PART_CPUS | SATACCT_PART_DISKS | \
	 SATACCT_PART_BLAME)
#define USUAL_INTERVAL_NS (10 * NS_PER_S)
/* Recording goes on for this long after the trigger's cause has gone. */
#define AFTERMATH_NS (10 * NS_PER_S)
/* Starting a capture reads every thread's stack, so they are not made shorter. */
#define LEAST_CAPTURE_NS (4500 * NS_PER_MS)
/* What a power cut can cost. More often would wear flash for little. */
#define SYNC_EVERY_NS (30 * NS_PER_S)

#define USAGE_ERROR(format, ...) \
	die(EXIT_USAGE, format "; see 'satacct help record'", ##__VA_ARGS__)

struct session {
	struct recorder *recorder;
	struct snapshot before;
	uint64_t synced_ns;
	bool has_stacks;
	struct stack_series series;
	struct backlog *backlog; /* NULL without --trigger */
	struct trigger trigger;
	uint64_t writes_until_ns;
	struct error error;
};

static const struct source source = { .root = "", .parts = RECORDED_PARTS };

static void check(const struct session *session, int failed)
{
	if (failed)
		die(EXIT_FAILED, "%s", session->error.text);
}

static bool is_writing(const struct session *session)
{
	return !session->backlog ||
	       session->before.clock_ns < session->writes_until_ns;
}

static void start_writing(struct session *session)
{
	if (!session->backlog)
		return;
	check(session, backlog_write(session->backlog, session->recorder,
				     &session->error));
	session->writes_until_ns = monotonic_ns() + AFTERMATH_NS;
}

/* The mark comes just before the window that fired it. */
static void test_trigger(struct session *session, const struct window *window)
{
	const bool was_writing = is_writing(session);
	struct arena arena = { 0 };
	const char *reason = trigger_test(&session->trigger, &arena, window);

	if (reason)
		start_writing(session);
	if (reason && !was_writing) {
		notice("triggered by %s", reason);
		check(session,
		      recorder_mark(session->recorder, session->before.time,
				    arena_join(&arena, "trigger:", " ", reason),
				    &session->error));
	}
	arena_free(&arena);
}

static void keep_window(struct session *session, const struct window *window)
{
	struct tree tree = { .root = "" };
	const struct settings settings = settings_read(&tree, window);

	if (session->backlog)
		test_trigger(session, window);
	if (is_writing(session)) {
		recorder_settings(session->recorder, &settings);
		check(session, recorder_window(session->recorder, window,
					       &session->error));
	} else {
		backlog_window(session->backlog, window, &settings);
	}
	arena_free(&tree.scratch);
}

static void keep_stacks(struct session *session, bool last)
{
	struct profile profile = { 0 };

	series_cut(&session->series, &profile, last);
	if (is_writing(session))
		check(session, recorder_stacks(session->recorder, &profile,
					       &session->error));
	else
		backlog_stacks(session->backlog, &profile);
	profile_free(&profile);
}

static void tell_of_module(const struct snapshot *before,
			   const struct snapshot *after)
{
	if (after->module_missing && !(before && before->module_missing))
		notice("recording /proc and /sys alone, as %s",
		       after->module_missing);
	else if (before && before->module_missing && !after->module_missing)
		notice("recording the module's figures too");
}

enum cut {
	CUT_TICK,
	CUT_MARK,
	CUT_END
};

static void end_window(struct session *session, enum cut cut)
{
	struct snapshot after;
	struct window window;

	source_take(&source, &session->before, &after);
	tell_of_module(&session->before, &after);
	window_make(&window, &session->before, &after);
	/* It was there but unread, and all its past would land in this window. */
	if (window.reloaded && window.module.span_ns > window.length_ns) {
		window.module = (struct accounts){ 0 };
		window.module_missing =
			"the module could not be read just then";
		window.reloaded = false;
	}
	keep_window(session, &window);
	window_free(&window);
	if (session->has_stacks &&
	    (cut != CUT_TICK ||
	     after.clock_ns >= session->series.started_ns + LEAST_CAPTURE_NS))
		keep_stacks(session, cut == CUT_END);
	snapshot_free(&session->before);
	session->before = after;
}

static void take_mark(struct session *session, int listener)
{
	char text[MOST_MARK_BYTES + 1];
	const int sender = mark_receive(listener, text);

	if (sender < 0)
		return;
	start_writing(session);
	end_window(session, CUT_MARK);
	check(session, recorder_mark(session->recorder, session->before.time,
				     text, &session->error));
	mark_confirm(sender);
}

static void keep_recording(struct session *session, struct ticker ticker,
			   uint64_t count, int listener)
{
	for (uint64_t done = 1;; done++) {
		ticker_advance(&ticker);
		while (session->has_stacks ? series_sleep(&session->series,
							  &ticker, listener) :
					     ticker_sleep(&ticker, listener))
			take_mark(session, listener);
		if (interrupted() || done == count)
			break;
		end_window(session, CUT_TICK);
		if (monotonic_ns() - session->synced_ns +
			    ticker.interval_ns / 2 <
		    SYNC_EVERY_NS)
			continue;
		check(session,
		      recorder_sync(session->recorder, &session->error));
		session->synced_ns = monotonic_ns();
	}
	end_window(session, CUT_END);
}

static struct recorder_plan make_plan(const char *const *given)
{
	struct recorder_plan plan = { .path = given[OPT_OUTPUT],
				      .append = given[OPT_APPEND],
				      .force = given[OPT_FORCE] };

	if (!plan.path)
		USAGE_ERROR("give the file to write: -o FILE");
	if (plan.append && plan.force)
		USAGE_ERROR("give --append or --force, not both");
	if (given[OPT_MAX_SIZE] &&
	    (!parse_size(given[OPT_MAX_SIZE], &plan.max_bytes) ||
	     plan.max_bytes < LEAST_RING_BYTES))
		USAGE_ERROR(
			"--max-size takes a size of %uK or more, like 50M, not '%s'",
			(unsigned int)(LEAST_RING_BYTES >> 10),
			given[OPT_MAX_SIZE]);
	return plan;
}

static uint64_t parse_threshold(const char *const *given)
{
	const char *text = given[OPT_THRESHOLD];
	uint64_t ns = 0;

	if (text && !given[OPT_TRIGGER])
		USAGE_ERROR("--threshold needs --trigger");
	if (text &&
	    (!parse_duration(text, &ns) || !ns || !strpbrk(text, "smhSMH")))
		USAGE_ERROR(
			"--threshold takes a time with its unit, like 200ms, not '%s'",
			text);
	return ns;
}

static int run_record(const struct options *options)
{
	const char *const *given = options->given;
	const struct recorder_plan plan = make_plan(given);
	struct session session = { .has_stacks = given[OPT_STACKS],
				   .trigger.threshold_ns =
					   parse_threshold(given) };
	struct ticker ticker = { options->interval_ns, 0 };
	int listener;

	if (!options->operands[0] && !given[OPT_TRIGGER])
		ticker.interval_ns = USUAL_INTERVAL_NS;
	catch_interrupts();
	/* A limit on file size is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	if (session.has_stacks)
		series_start(&session.series, options);
	if (given[OPT_TRIGGER])
		session.backlog = backlog_create();
	/* Whoever sees the file may send a mark at once. */
	listener = marks_listen(&session.error);
	if (listener < 0)
		notice("'satacct mark' cannot reach this recorder: %s",
		       session.error.text);
	session.recorder = recorder_open(&plan, &session.error);
	check(&session, !session.recorder);

	session.synced_ns = ticker.deadline_ns = monotonic_ns();
	source_take(&source, NULL, &session.before);
	tell_of_module(NULL, &session.before);
	if (isatty(STDERR_FILENO) && !options->operands[0])
		notice("recording to %s; Ctrl-C ends it", plan.path);
	keep_recording(&session, ticker,
		       options->operands[0] ? options->count : 0, listener);
	check(&session, recorder_close(session.recorder, &session.error));

	if (session.backlog && !session.writes_until_ns)
		notice("nothing triggered, so no window was written");
	if (session.backlog)
		backlog_destroy(session.backlog);
	trigger_free(&session.trigger);
	snapshot_free(&session.before);
	return EXIT_DONE;
}

const struct command record_command = {
	.syntax = { "record",
		    OPTION(OUTPUT) | OPTION(STACKS) | OPTION(TRIGGER) |
			    OPTION(THRESHOLD) | OPTION(MAX_SIZE) |
			    OPTION(APPEND) | OPTION(FORCE),
		    OPERANDS_INTERVAL, NULL, 0 },
	.usage = "-o FILE [INTERVAL [COUNT]]",
	.summary = "keep what the reports need, to read later with --from",
	.description =
		"Writes a window every INTERVAL, by default 10 seconds, or 1 with --trigger, until Ctrl-C or COUNT. Any report then reads it with --from FILE, on any machine. An existing file is not overwritten unasked.",
	.example = "sudo satacct record -o night.sat --max-size 50M",
	.run = run_record,
};
