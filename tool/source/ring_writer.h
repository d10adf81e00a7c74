/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that a recorder appends to, and the ring of older ones behind it. */
#ifndef SATACCT_SOURCE_RING_WRITER_H
#define SATACCT_SOURCE_RING_WRITER_H

#include "source/frames.h"
#include "source/recorder.h"

/* More than the frame that starts a file. */
#define START_BYTES 96

struct ring_writer {
	struct recorder_plan plan;
	struct arena arena;
	const char *names[RING_FILES]; /* newest first */
	uint64_t sizes[RING_FILES];
	uint32_t id;
	int fd;
	bool is_stream; /* a pipe or a device, which is only ever written to */
};

/* Whether it succeeds or not, ring_writer_close() is to follow. */
int ring_writer_open(struct ring_writer *ring, const struct recorder_plan *plan,
		     struct error *error);

/* Whether the newest file has room for so many more. */
bool ring_writer_fits(const struct ring_writer *ring, uint64_t bytes);

/* Drops the oldest file, and starts a new one. */
int ring_writer_turn(struct ring_writer *ring, struct error *error);

/* Writes all of @frames or, as far as a file allows, none. */
int ring_writer_put(struct ring_writer *ring, const struct bytes *frames,
		    struct error *error);
int ring_writer_sync(struct ring_writer *ring, struct error *error);
void ring_writer_close(struct ring_writer *ring);

#endif
