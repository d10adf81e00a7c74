// SPDX-License-Identifier: GPL-2.0-only
/* Escaping and measuring of users' text. */
#include "util/escape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Gives the next character's length; its width is 0 if it cannot be shown. */
static size_t next_character(const char *text, size_t *width)
{
	mbstate_t state = { 0 };
	wchar_t wide;
	size_t length = mbrtowc(&wide, text, MB_CUR_MAX, &state);

	*width = 0;
	if (!length || length > MB_CUR_MAX)
		return 1;
	if (wcwidth(wide) > 0)
		*width = (size_t)wcwidth(wide);
	return length;
}

const char *escape_terminal(struct arena *arena, const char *text)
{
	char *escaped = arena_array(arena, strlen(text) + 1, 4);
	char *end = escaped;

	while (*text) {
		size_t width, length = next_character(text, &width);

		for (; length; length--, text++) {
			if (width)
				*end++ = *text;
			else
				end += sprintf(end, "\\x%02x",
					       (unsigned char)*text);
		}
	}
	return escaped;
}

/*
 * The length of the UTF-8 sequence at @text, or 0. JSON is UTF-8 whatever the
 * locale, and a static binary has no iconv to ask.
 */
static size_t utf8_length(const unsigned char *text)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t point = *text & (0xffU >> length);

	if (*text < 0xc0)
		return *text < 0x80;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (text[i] & 0x3f);
	}
	if (point < smallest[length] || point > 0x10ffff ||
	    (point >= 0xd800 && point <= 0xdfff))
		return 0;
	return length;
}

const char *repair_utf8(struct arena *arena, const char *text)
{
	char *repaired = arena_array(arena, strlen(text) + 1, 3);
	char *end = repaired;

	while (*text) {
		size_t length = utf8_length((const unsigned char *)text);

		end = length ? mempcpy(end, text, length) :
			       stpcpy(end, "\xef\xbf\xbd");
		text += length ? length : 1;
	}
	return repaired;
}

static bool is_printable(const unsigned char *text, size_t length)
{
	static const struct {
		uint32_t first, last;
	} unprintable[] = {
		{ 0, 0x1f },	    { 0x7f, 0x9f },	{ 0x2028, 0x202e },
		{ 0x2066, 0x2069 }, { 0xfeff, 0xfeff }, { 0xfffe, 0xffff },
	};
	uint32_t point = *text & (0xffU >> length);

	for (size_t i = 1; i < length; i++)
		point = point << 6 | (text[i] & 0x3f);
	for (size_t i = 0; i < ARRAY_SIZE(unprintable); i++)
		if (point >= unprintable[i].first &&
		    point <= unprintable[i].last)
			return false;
	return true;
}

size_t printable_length(const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;
	const size_t length = utf8_length(bytes);

	return length && is_printable(bytes, length) ? length : 0;
}

const char *escape_unprintable(struct arena *arena, const char *text)
{
	char *escaped = arena_array(arena, strlen(text) + 1, 4);
	char *end = escaped;

	while (*text) {
		const size_t length = printable_length(text);

		if (length) {
			end = mempcpy(end, text, length);
			text += length;
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*text++);
		}
	}
	return escaped;
}

size_t text_width(const char *text)
{
	size_t total = 0, width;

	while (*text) {
		text += next_character(text, &width);
		total += width;
	}
	return total;
}

size_t text_fit(const char *text, size_t width)
{
	size_t bytes = 0;

	while (text[bytes]) {
		size_t own, length = next_character(text + bytes, &own);

		if (own > width)
			break;
		width -= own;
		bytes += length;
	}
	return bytes;
}
