/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a recording. Each call has handed its record to the kernel when it
 * returns. After one that fails, the recorder is only good for closing.
 */
#ifndef SATACCT_SOURCE_RECORDER_H
#define SATACCT_SOURCE_RECORDER_H

#include "source/recording.h"

#define LEAST_RING_BYTES (UINT64_C(128) << 10)

struct recorder_plan {
	const char *path; /* "-" for stdout; it must outlive the recorder */
	uint64_t
		max_bytes; /* of a ring, in all; 0 for one file without limit */
	bool append, force; /* with neither, the file must be new */
};

struct recorder *recorder_open(const struct recorder_plan *plan,
			       struct error *error);

int recorder_window(struct recorder *recorder, const struct window *window,
		    struct error *error);

/* They hold for the windows that follow, and are written only if they differ. */
void recorder_settings(struct recorder *recorder,
		       const struct settings *settings);
int recorder_mark(struct recorder *recorder, struct timespec time,
		  const char *text, struct error *error);

/* After the last window that they were sampled in. */
int recorder_stacks(struct recorder *recorder, const struct profile *profile,
		    struct error *error);

/* Waits until what was written would survive a power cut. */
int recorder_sync(struct recorder *recorder, struct error *error);

/* Syncs and frees. */
int recorder_close(struct recorder *recorder, struct error *error);

#endif
