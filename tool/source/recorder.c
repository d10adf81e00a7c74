// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which frames to write, and when. Every window needs its base, so a base is
 * written twice, some way apart, and each file of a ring has its own.
 */
#include "source/recorder.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "source/codec.h"
#include "source/ring_writer.h"

#define LEAST_WINDOWS_A_BASE 8
#define MOST_WINDOWS_A_BASE 180
/* Two pages, so that no one bad block takes both copies. */
#define COPY_DISTANCE 8192
/* A sum is left out unless its windows are this many times its size. */
#define SUM_WORTH 10

struct recorder {
	struct ring_writer ring;
	struct bytes plain, frames; /* scratch */
	bool file_has_window;

	struct base base;
	uint32_t base_id;
	size_t windows; /* on this base; 0 if there is none */
	size_t fresh_rows, base_rows; /* in all of those; in the first */
	struct window_sum sum; /* of those */
	uint64_t window_bytes; /* likewise */
	struct bytes copy; /* the base's frame, until it is written again */
	uint64_t copy_due; /* at this size of the file */

	struct bytes settings; /* encoded */
	bool settings_due;
};

struct recorder *recorder_open(const struct recorder_plan *plan,
			       struct error *error)
{
	struct recorder *recorder = need_memory(calloc(1, sizeof(*recorder)));

	if (!ring_writer_open(&recorder->ring, plan, error)) {
		recorder->file_has_window = recorder->ring.sizes[0] >
					    START_BYTES;
		return recorder;
	}
	ring_writer_close(&recorder->ring);
	free(recorder);
	return NULL;
}

static int put_copy(struct recorder *recorder, struct error *error)
{
	const int failed =
		ring_writer_put(&recorder->ring, &recorder->copy, error);

	recorder->copy.count = 0;
	return failed;
}

/* A file takes one window however large, or the ring would only turn. */
static bool needs_turn(const struct recorder *recorder)
{
	return recorder->file_has_window &&
	       !ring_writer_fits(&recorder->ring,
				 recorder->frames.count + recorder->copy.count);
}

static int turn(struct recorder *recorder, struct error *error)
{
	recorder->windows = 0;
	recorder->file_has_window = false;
	recorder->settings_due = recorder->settings.count;
	return put_copy(recorder, error) ?
		       -1 :
		       ring_writer_turn(&recorder->ring, error);
}

static int refuse_size(struct error *error)
{
	return error_set(
		error,
		"a window is over the limit of %u MiB in memory, which is some 200,000 threads",
		MOST_WINDOW_BYTES >> 20);
}

static bool lives(const struct tasks *tasks, uint64_t id)
{
	return id == ABSENT || vec_find(tasks, &id, compare_ids);
}

/* Blame is sampled, so a row that one window lacks is likely to be back. */
static void expect_blame(struct arena *arena, struct blames *rows,
			 const struct blames *earlier,
			 const struct tasks *tasks)
{
	struct blames both = { 0 };

	vec_for_each(blame, rows)
		*vec_push(arena, &both) = *blame;
	vec_for_each(blame, earlier)
		if (lives(tasks, blame->victim_id) &&
		    lives(tasks, blame->by_id) &&
		    !vec_find(rows, blame, compare_ids))
			*vec_push(arena, &both) = *blame;
	vec_sort(&both, compare_ids);
	*rows = both;
}

static void encode_expected(struct recorder *recorder, struct window window)
{
	const struct accounts *earlier = &recorder->sum.window.module;
	struct accounts *module = &window.module;
	struct arena arena = { 0 };

	expect_blame(&arena, &module->cpu_blame, &earlier->cpu_blame,
		     &module->processes);
	expect_blame(&arena, &module->wake_blame, &earlier->wake_blame,
		     &module->threads);
	encode_base(&recorder->plain, &window);
	arena_free(&arena);
}

/* The writer's base is the one that a reader will have: it is read back. */
static int pack_base(struct recorder *recorder, const struct window *window,
		     struct error *error)
{
	struct frame_header header = { .kind = RECORD_BASE,
				       .time_ns = ns_of(window->time) };
	struct bytes *plain = &recorder->plain;

	plain->count = 0;
	encode_expected(recorder, *window);
	window_sum_free(&recorder->sum);
	recorder->window_bytes = 0;
	base_free(&recorder->base);
	if (decode_base(&recorder->base, plain))
		return refuse_size(error);
	header.id = (uint32_t)crc32(0, plain->at, (uInt)plain->count);
	recorder->base_id = header.id;
	recorder->fresh_rows = 0;
	return frame_pack(&recorder->frames, header, plain, error);
}

/* Leaves in `frames` all that has to be written; *@base_bytes of it a base. */
static int pack_window(struct recorder *recorder, const struct window *window,
		       size_t *base_bytes, struct error *error)
{
	struct frame_header header = { .kind = RECORD_SETTINGS,
				       .time_ns = ns_of(window->time) };
	struct row_counts counts;

	recorder->frames.count = 0;
	if (!recorder->windows && pack_base(recorder, window, error))
		return -1;
	*base_bytes = recorder->frames.count;
	if (recorder->settings_due &&
	    frame_pack(&recorder->frames, header, &recorder->settings, error))
		return -1;

	recorder->plain.count = 0;
	counts = encode_window(&recorder->plain, &recorder->base, window);
	recorder->fresh_rows += counts.fresh;
	if (!recorder->windows)
		recorder->base_rows = counts.known;
	header.kind = RECORD_WINDOW;
	header.id = recorder->base_id;
	header.length_ns = window->length_ns;
	return frame_pack(&recorder->frames, header, &recorder->plain, error);
}

static bool has_folded(const struct accounts *module)
{
	vec_for_each(counter, &module->lost)
		if (!strcmp(counter->name, SUM_FOLDED))
			return true;
	return false;
}

static int end_base(struct recorder *recorder, struct error *error)
{
	const struct window *sum = &recorder->sum.window;
	const struct frame_header header = { .kind = RECORD_SUM,
					     .id = recorder->base_id,
					     .time_ns = ns_of(sum->time),
					     .length_ns = sum->length_ns };
	const size_t windows = recorder->windows;
	struct bytes *frame = &recorder->frames;

	recorder->windows = 0;
	recorder->settings_due = recorder->settings.count;
	if (put_copy(recorder, error))
		return -1;
	if (windows < SUM_WORTH || has_folded(&sum->module))
		return 0;
	recorder->plain.count = frame->count = 0;
	encode_window(&recorder->plain, &recorder->base, sum);
	if (frame_pack(frame, header, &recorder->plain, error) ||
	    frame->count > recorder->window_bytes / SUM_WORTH ||
	    !ring_writer_fits(&recorder->ring, frame->count))
		return 0;
	return ring_writer_put(&recorder->ring, frame, error);
}

/*
 * Once spelling out new rows has cost what a new base and its copy would. A sum
 * is of one load of the module, as its ids are.
 */
static bool base_is_stale(const struct recorder *recorder,
			  const struct window *next)
{
	const struct window *sum = &recorder->sum.window;

	return recorder->windows >= MOST_WINDOWS_A_BASE ||
	       (recorder->windows >= LEAST_WINDOWS_A_BASE &&
		recorder->fresh_rows > 3 * recorder->base_rows) ||
	       sum->module.instance != next->module.instance ||
	       !sum->module_missing != !next->module_missing;
}

int recorder_window(struct recorder *recorder, const struct window *window,
		    struct error *error)
{
	size_t base_bytes;

	if (base_is_stale(recorder, window) && end_base(recorder, error))
		return -1;
	if (pack_window(recorder, window, &base_bytes, error) ||
	    (needs_turn(recorder) &&
	     (turn(recorder, error) ||
	      pack_window(recorder, window, &base_bytes, error))) ||
	    ring_writer_put(&recorder->ring, &recorder->frames, error))
		return -1;
	window_add(&recorder->sum, window);
	recorder->window_bytes += recorder->frames.count - base_bytes;
	recorder->windows++;
	recorder->file_has_window = true;
	recorder->settings_due = false;
	if (base_bytes) {
		bytes_put(&recorder->copy, recorder->frames.at, base_bytes);
		recorder->copy_due = recorder->ring.sizes[0] + COPY_DISTANCE;
	}
	return recorder->ring.sizes[0] >= recorder->copy_due ?
		       put_copy(recorder, error) :
		       0;
}

void recorder_settings(struct recorder *recorder,
		       const struct settings *settings)
{
	struct bytes *plain = &recorder->plain, *old = &recorder->settings;

	plain->count = 0;
	encode_settings(plain, settings);
	if (plain->count == old->count &&
	    !memcmp(plain->at, old->at, old->count))
		return;
	old->count = 0;
	bytes_put(old, plain->at, plain->count);
	recorder->settings_due = true;
}

static int put_plain(struct recorder *recorder, struct frame_header header,
		     struct error *error)
{
	recorder->frames.count = 0;
	if (frame_pack(&recorder->frames, header, &recorder->plain, error) ||
	    (needs_turn(recorder) && turn(recorder, error)))
		return -1;
	return ring_writer_put(&recorder->ring, &recorder->frames, error);
}

int recorder_mark(struct recorder *recorder, struct timespec time,
		  const char *text, struct error *error)
{
	recorder->plain.count = 0;
	bytes_put(&recorder->plain, text, strnlen(text, MOST_MARK_BYTES));
	return put_plain(recorder,
			 (struct frame_header){ .kind = RECORD_MARK,
						.time_ns = ns_of(time) },
			 error);
}

int recorder_stacks(struct recorder *recorder, const struct profile *profile,
		    struct error *error)
{
	recorder->plain.count = 0;
	encode_profile(&recorder->plain, profile);
	return put_plain(recorder,
			 (struct frame_header){ .kind = RECORD_STACKS,
						.time_ns = ns_of(profile->time),
						.length_ns =
							profile->window_ns },
			 error);
}

int recorder_sync(struct recorder *recorder, struct error *error)
{
	return ring_writer_sync(&recorder->ring, error);
}

int recorder_close(struct recorder *recorder, struct error *error)
{
	const int failed = end_base(recorder, error) ||
			   recorder_sync(recorder, error);

	ring_writer_close(&recorder->ring);
	base_free(&recorder->base);
	window_sum_free(&recorder->sum);
	bytes_free(&recorder->plain);
	bytes_free(&recorder->frames);
	bytes_free(&recorder->copy);
	bytes_free(&recorder->settings);
	free(recorder);
	return -failed;
}
