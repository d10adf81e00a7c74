/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps thread, cgroup and device names as plain text in any output. */
#ifndef SATACCT_UTIL_ESCAPE_H
#define SATACCT_UTIL_ESCAPE_H

#include "util/arena.h"

/* Whatever the locale cannot show in a cell of its own becomes \xNN. */
const char *escape_terminal(struct arena *arena, const char *text);

/* Each byte that is not part of valid UTF-8 becomes U+FFFD. */
const char *repair_utf8(struct arena *arena, const char *text);

/*
 * For files, whatever the locale: bad UTF-8, and characters that end a line,
 * turn it around or are forbidden in XML, become \xNN.
 */
const char *escape_unprintable(struct arena *arena, const char *text);

/* The bytes of the character at @text, or 0 if that would escape it. */
size_t printable_length(const char *text);

/* The terminal columns that escaped text takes. */
size_t text_width(const char *text);

/* How many bytes from the start of escaped text fit in @width columns. */
size_t text_fit(const char *text, size_t width);

#endif
