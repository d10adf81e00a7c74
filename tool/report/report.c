// SPDX-License-Identifier: GPL-2.0-only
/* Building a report. */
#include "report/report.h"

#include <string.h>

void report_init(struct report *report, const struct report_type *type,
		 const struct window *window)
{
	*report = (struct report){
		.type = type,
		.time = window->time,
		.window_ns = window->length_ns,
	};
	report->summary = arena_array(&report->arena, type->summary_count,
				      sizeof(struct cell));
	vec_for_each(counter, &window->module.lost)
		*vec_push(&report->arena, &report->lost) = *counter;
	if (window->reloaded)
		report_note(
			report,
			"The module was loaded within this window; its figures count from then.");
}

void report_free(struct report *report)
{
	arena_free(&report->arena);
}

struct row *report_add_row(struct report *report)
{
	struct row *row = vec_push(&report->arena, &report->rows);

	row->cells = arena_array(&report->arena, report->type->column_count,
				 sizeof(struct cell));
	return row;
}

void report_not_measured(struct report *report, const char *name,
			 const char *reason)
{
	vec_for_each(known, &report->not_measured)
		if (!strcmp(known->name, name))
			return;
	*vec_push(&report->arena, &report->not_measured) =
		(struct unmeasured){ arena_strdup(&report->arena, name),
				     reason };
}

bool report_needs(struct report *report, const struct window *window,
		  const char *feature)
{
	const char *why_off = feature_why_off(&window->module, feature);

	if (why_off)
		report_not_measured(report, feature, why_off);
	return !why_off;
}

void report_note(struct report *report, const char *note)
{
	*vec_push(&report->arena, &report->notes) = note;
}
