// SPDX-License-Identifier: GPL-2.0-only
/*
 * A profile as one page that needs no other file. The page is in html/, and
 * this writes the JSON that html/model.js reads.
 */
#include <string.h>

#include "render/drawing.h"
#include "render/palette.h"
#include "util/escape.h"

/* The assembler does it, so a cross build has no generator to run. */
#define EMBED(symbol, file)                               \
	__asm__(".pushsection .rodata\n"                  \
		".globl " #symbol "\n"                    \
		".hidden " #symbol "\n" #symbol ":\n"     \
		".incbin \"tool/render/html/" file "\"\n" \
		".byte 0\n"                               \
		".popsection");                           \
	extern const char symbol[] __attribute__((visibility("hidden")))

EMBED(html_markup, "page.html");
EMBED(html_style, "page.css");
EMBED(html_model, "model.js");
EMBED(html_view, "view.js");

/* With no '<' left in it, no name can end the script element. */
static void print_string(FILE *out, struct drawing *drawing, const char *text)
{
	fputc('"', out);
	for (text = escape_unprintable(&drawing->arena, text); *text; text++)
		if (strchr("\"\\<", *text))
			fprintf(out, "\\u%04x", *text);
		else
			fputc(*text, out);
	fputc('"', out);
}

static void print_description(FILE *out, struct drawing *drawing)
{
	fputs("\"title\":", out);
	print_string(out, drawing, drawing->title);
	fputs(",\"window\":", out);
	print_string(out, drawing, drawing_window(drawing, "%F %T"));
	fprintf(out, ",\"differs\":%d,\"byShare\":%d,\"counts\":%d",
		drawing->differs, drawing->by_share, drawing->counts);
	fputs(",\"notices\":[", out);
	vec_for_each(text, &drawing->notices) {
		fputs(text > drawing->notices.at ? "," : "", out);
		print_string(out, drawing, *text);
	}
	fputs("],\n", out);
}

static void print_palette(FILE *out)
{
	fprintf(out,
		"\"palette\":{\"neutral\":%u,\"grew\":%u,\"shrank\":%u,\"dominant\":%g,\"paleness\":%g},\"states\":[",
		COLOUR_NEUTRAL, COLOUR_GREW, COLOUR_SHRANK, DOMINANT_SHARE,
		USER_PALENESS);
	for (int state = 0; state < STATE_COUNT; state++)
		fprintf(out, "%s{\"name\":\"%s\",\"colour\":%u}",
			state ? "," : "", state_names[state],
			state_colour(state));
	fputs("],\n", out);
}

static void print_labels(FILE *out, struct drawing *drawing)
{
	static const char letters[] = {
		[FRAME_THREAD] = 't',
		[FRAME_USER] = 'u',
		[FRAME_KERNEL] = 'k',
		[FRAME_NOTE] = 'n',
	};

	fputs("\"names\":[", out);
	vec_for_each(label, &drawing->labels) {
		fputs(label > drawing->labels.at ? ",\n" : "", out);
		print_string(out, drawing, label->name);
	}
	fputs("],\n\"kinds\":\"", out);
	vec_for_each(label, &drawing->labels)
		fputc(letters[label->kind], out);
	fputs("\",\n", out);
}

/* Each: state, amount, before, labels shared with the last path, the rest. */
static void print_paths(FILE *out, const struct drawing *drawing)
{
	const struct path *last = NULL;

	fputs("\"paths\":[", out);
	vec_for_each(path, &drawing->paths) {
		size_t shared = 0;

		while (last && shared < last->depth && shared < path->depth &&
		       last->labels[shared] == path->labels[shared])
			shared++;
		fprintf(out, "%s[%d,%.15g,%.15g,%zu", last ? ",\n" : "",
			path->state, path->amount, path->before, shared);
		for (size_t i = shared; i < path->depth; i++)
			fprintf(out, ",%u", path->labels[i]);
		fputc(']', out);
		last = path;
	}
	fputc(']', out);
}

/* Copies markup up to its next "@@", and gives what follows that. */
static const char *print_to_gap(FILE *out, const char *markup)
{
	const char *gap = strstr(markup, "@@");

	fwrite(markup, 1, (size_t)(gap - markup), out);
	return gap + 2;
}

void draw_html(FILE *out, struct drawing *drawing)
{
	const char *markup = print_to_gap(out, html_markup);

	fputs(html_style, out);
	markup = print_to_gap(out, markup);
	fputc('{', out);
	print_description(out, drawing);
	print_palette(out);
	print_labels(out, drawing);
	print_paths(out, drawing);
	fputc('}', out);
	markup = print_to_gap(out, markup);
	fputs(html_model, out);
	fputs(html_view, out);
	fputs(markup, out);
}
