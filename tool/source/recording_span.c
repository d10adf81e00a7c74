// SPDX-License-Identifier: GPL-2.0-only
/* From marks and times as typed to a span of windows. */
#include "source/recording_span.h"

#include <string.h>

#include "util/when.h"

static const struct span everything = { 0, UINT64_MAX, 0, UINT64_MAX };

/* Sets *@found to NULL if there is none. Only one may be there, unless @first. */
static int find_mark(const struct recording_notes *whole, const char *label,
		     const struct mark *first, const struct mark **found,
		     struct error *error)
{
	struct arena arena = { 0 };

	*found = NULL;
	vec_for_each(mark, &whole->marks) {
		if (strcmp(mark->text, label) != 0)
			continue;
		if (*found && !first) {
			error_set(
				error,
				"the mark '%s' is at %s and again at %s; give the time of the one you mean",
				label,
				format_when(&arena, ns_of((*found)->time)),
				format_when(&arena, ns_of(mark->time)));
			arena_free(&arena);
			return -1;
		}
		*found = mark;
		if (first && mark > first)
			break;
	}
	return 0;
}

static int parse_time(const char *option, const char *text,
		      const struct recording_notes *whole, uint64_t after_ns,
		      uint64_t *ns, struct error *error)
{
	const struct when_context context = { ns_of(whole->start),
					      ns_of(whole->end), after_ns,
					      (uint64_t)time(NULL) * NS_PER_S };

	if (parse_when(text, &context, ns))
		return 0;
	return error_set(
		error,
		"%s takes a time like 14:30, '2026-01-31 14:30' or -10m, or a mark, not '%s'; 'satacct status --from FILE' lists the marks",
		option, text);
}

int span_between(struct span *span, const struct recording_notes *whole,
		 const char *since, const char *until, struct error *error)
{
	const struct mark *first = NULL, *last = NULL;

	*span = everything;
	if (since && (find_mark(whole, since, NULL, &first, error) ||
		      (!first && parse_time("--since", since, whole, 0,
					    &span->since_ns, error))))
		return -1;
	if (until &&
	    (find_mark(whole, until, first, &last, error) ||
	     (!last && parse_time("--until", until, whole,
				  first ? ns_of(first->time) : span->since_ns,
				  &span->until_ns, error))))
		return -1;
	if (first)
		span->first_window = first->windows_before;
	if (last)
		span->end_window = last->windows_before;
	if (span->since_ns > span->until_ns ||
	    span->first_window > span->end_window)
		return error_set(error, "--until %s is before --since %s",
				 until, since);
	return 0;
}

int span_of_phase(struct span *span, const struct recording_notes *whole,
		  const char *label, struct error *error)
{
	const struct mark *mark;

	*span = everything;
	if (find_mark(whole, label, NULL, &mark, error))
		return -1;
	if (!mark)
		return error_set(
			error,
			"there is no mark '%s'; 'satacct status --from FILE' lists them",
			label);
	span->first_window = mark->windows_before;
	if (++mark < whole->marks.at + whole->marks.count)
		span->end_window = mark->windows_before;
	return 0;
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* A span that is shorter than a window has the window that it mostly lies in. */
bool span_holds(const struct span *span, uint64_t index, uint64_t end_ns,
		uint64_t length_ns)
{
	const uint64_t start_ns = rise(length_ns, end_ns);
	const uint64_t from = start_ns > span->since_ns ? start_ns :
							  span->since_ns;
	const uint64_t to = least(end_ns, span->until_ns);

	return index >= span->first_window && index < span->end_window &&
	       from <= to &&
	       to - from >= least(end_ns - start_ns,
				  span->until_ns - span->since_ns) /
				    2;
}
