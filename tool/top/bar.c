// SPDX-License-Identifier: GPL-2.0-only
/* Bars, in coloured blocks or in letters. */
#include "top/bar.h"

#include <string.h>

#define TALL_BLOCK "\xe2\x96\x87"
#define LOW_BLOCK "\xe2\x96\x82"

/* Stalls are capitals, so that they stand out without colour. */
char state_letter(int state)
{
	static const char letters[STATE_COUNT] = {
		[SATACCT_RUN] = '#',	   [SATACCT_RUNQ] = 'Q',
		[SATACCT_THROTTLED] = 'T', [SATACCT_IO] = 'D',
		[SATACCT_MEMORY] = 'M',	   [SATACCT_LOCK] = 'L',
		[SATACCT_NET] = 'n',	   [SATACCT_PIPE] = 'p',
		[SATACCT_POLL] = '-',	   [SATACCT_SLEEP] = '.',
		[SATACCT_CHILD] = 'c',	   [SATACCT_STOPPED] = 'x',
		[SATACCT_IDLE] = '_',	   [SATACCT_OTHER] = '?',
	};

	return letters[state];
}

static const char *glyphs(struct canvas *canvas, int state, size_t count)
{
	const char letter[] = { state_letter(state), '\0' };
	const char *glyph = letter;
	char *text, *end;

	if (canvas->blocks)
		glyph = state_is_work(state) ? TALL_BLOCK : LOW_BLOCK;
	text = end = arena_array(&canvas->arena, count + 1, strlen(glyph));
	while (count--)
		end = stpcpy(end, glyph);
	return text;
}

/* Rounding the running sum, and not each part, fills the bar exactly. */
void bar_split(const uint64_t *states, size_t width, size_t *cells)
{
	const uint64_t total = states_total(states);
	uint64_t sum = 0;
	size_t used = 0;

	for (int state = 0; state < STATE_COUNT; state++) {
		size_t end = used;

		if (states[state] && states[state] != ABSENT) {
			sum += states[state];
			end = (size_t)((double)sum / (double)total *
					       (double)width +
				       0.5);
		}
		cells[state] = end - used;
		used = end;
	}
}

uint32_t draw_bar(struct canvas *canvas, size_t start, size_t width,
		  const uint64_t *states)
{
	const bool reversed = canvas->reversed;
	size_t cells[STATE_COUNT];
	uint32_t drawn = 0;

	bar_split(states, width, cells);
	canvas_left(canvas, start, INK_PLAIN, "");
	/* A reversed block would lose its colour. */
	canvas->reversed = reversed && !canvas->blocks;
	for (int state = 0; state < STATE_COUNT; state++) {
		if (!cells[state])
			continue;
		canvas_left(canvas, 0, STATE_PEN(state),
			    glyphs(canvas, state, cells[state]));
		drawn |= 1U << state;
	}
	canvas->reversed = reversed;
	return drawn;
}

void draw_legend(struct canvas *canvas, uint32_t drawn)
{
	size_t needed = 0, gap;

	for (int state = 0; state < STATE_COUNT; state++)
		if (drawn >> state & 1)
			needed += strlen(state_names[state]) + strlen("#   ");
	gap = needed > canvas->width + 2 ? 1 : 2;

	for (int state = 0; state < STATE_COUNT; state++) {
		size_t start = canvas->column ? canvas->column + gap : 0;

		if (!(drawn >> state & 1))
			continue;
		if (start + 2 + strlen(state_names[state]) > canvas->width)
			break;
		canvas_left(canvas, start, STATE_PEN(state),
			    glyphs(canvas, state, 1));
		canvas_left(canvas, start + 2, INK_PLAIN, state_names[state]);
	}
	canvas_end_line(canvas);
}
