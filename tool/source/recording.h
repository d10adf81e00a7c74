/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a recording, one window at a time. */
#ifndef SATACCT_SOURCE_RECORDING_H
#define SATACCT_SOURCE_RECORDING_H

#include "model/window.h"

struct recording;

struct mark {
	struct timespec time;
	const char *text;
};

/* "kernel", "cpu0.governor", "/web.quota", "sda.scheduler" ... */
struct setting {
	const char *name, *value;
};

/* What a recording says beside its windows, as far as it has been read. */
struct recording_notes {
	VEC(struct mark) marks;
	VEC(struct setting) settings; /* by name; the latest value of each */
};

bool is_recording(const char *path);

/* @since and @until are as the user typed them, or NULL. NULL on failure. */
struct recording *recording_open(const char *path, const char *since,
				 const char *until, struct error *error);

/*
 * The next window, which is good until the next call, or NULL at the end.
 * A damaged stretch is skipped with a warning.
 */
const struct window *recording_next(struct recording *recording);

/* How many windows were chosen, and going to one of them, from 0. */
size_t recording_length(struct recording *recording);
void recording_seek(struct recording *recording, size_t index);

const struct recording_notes *recording_notes(struct recording *recording);
void recording_close(struct recording *recording);

#endif
