// SPDX-License-Identifier: GPL-2.0-only
/* Opening, appending to and turning a recording's files, with nothing lost unasked. */
#include "source/ring_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/units.h"

/* It holds other users' names, the kernel's log and kernel addresses. */
#define PRIVATE_MODE 0600

static int fail(const char *name, struct error *error)
{
	if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
		return error_set(
			error,
			"cannot write %s: %s; what was recorded is whole. Make room and go on with --append, or give --max-size",
			name, strerror(errno));
	return error_set(error, "cannot write %s: %s; choose another place",
			 name, strerror(errno));
}

static uint64_t total_size(const struct ring_writer *ring)
{
	uint64_t total = 0;

	for (int age = 0; age < RING_FILES; age++)
		total += ring->sizes[age];
	return total;
}

static bool drop_oldest(struct ring_writer *ring)
{
	for (int age = RING_FILES - 1; age; age--) {
		if (ring->sizes[age]) {
			ring->sizes[age] = 0;
			unlink(ring->names[age]);
			return true;
		}
	}
	return false;
}

static int write_all(int fd, const struct bytes *bytes)
{
	for (size_t done = 0; done < bytes->count;) {
		const ssize_t count =
			write(fd, bytes->at + done, bytes->count - done);

		if (count < 0)
			return -1;
		done += (size_t)count;
	}
	return 0;
}

int ring_writer_put(struct ring_writer *ring, const struct bytes *frames,
		    struct error *error)
{
	const uint64_t most = ring->plan.max_bytes;

	if (most && ring->sizes[0] + frames->count > most)
		return error_set(
			error,
			"one record takes %s, which --max-size has no room for; raise it",
			format_bytes(&ring->arena, (double)frames->count));
	while (most && total_size(ring) + frames->count > most)
		drop_oldest(ring);
	while (write_all(ring->fd, frames)) {
		const int failure = errno;
		const bool undone = !ring->is_stream &&
				    !ftruncate(ring->fd, (off_t)ring->sizes[0]);

		errno = failure;
		if (!undone || failure != ENOSPC || !drop_oldest(ring))
			return fail(ring->names[0], error);
	}
	ring->sizes[0] += frames->count;
	return 0;
}

static int put_start(struct ring_writer *ring, struct error *error)
{
	const struct frame_header header = { .kind = RECORD_START,
					     .id = ring->id };
	struct bytes plain = { 0 }, frame = { 0 };
	int failed;

	bytes_put_text(&plain, "satacct " SATACCT_VERSION);
	failed = frame_pack(&frame, header, &plain, error) ||
		 ring_writer_put(ring, &frame, error);
	bytes_free(&plain);
	bytes_free(&frame);
	return -failed;
}

/* What is known of a file before anything is written. */
struct found {
	bool exists, is_ours, is_newer;
	int64_t ring_id;
	uint64_t size;
};

static struct found look_at(const char *name)
{
	struct found found = { .ring_id = -1 };
	struct frame_header header;
	struct frame_file file;
	struct stat status;

	found.exists = !lstat(name, &status);
	if (!frame_file_open(&file, name)) {
		found.size = file.size;
		found.is_ours = frame_file_is_ours(&file);
		found.ring_id = frame_file_ring(&file);
		found.is_newer = frame_find(&file, 0, 0, &header) &&
				 header.version != RECORDING_VERSION;
	}
	frame_file_close(&file);
	return found;
}

static bool belongs(const struct ring_writer *ring, const struct found *found)
{
	return found->is_ours &&
	       (found->ring_id < 0 || found->ring_id == ring->id);
}

static int refuse_stranger(const struct ring_writer *ring, int age,
			   struct error *error)
{
	return error_set(
		error,
		"the ring needs the name %s, which another file has; move that away, or overwrite it with --force",
		ring->names[age]);
}

static int check_older(struct ring_writer *ring, struct error *error)
{
	const struct recorder_plan *plan = &ring->plan;

	for (int age = 1; plan->max_bytes && !plan->force && age < RING_FILES;
	     age++) {
		const struct found found = look_at(ring->names[age]);

		if (found.exists && !(plan->append && belongs(ring, &found)))
			return refuse_stranger(ring, age, error);
		ring->sizes[age] = found.size;
	}
	if (plan->max_bytes && total_size(ring) > plan->max_bytes)
		return error_set(
			error,
			"%s holds %s already, which is over --max-size; move it away, or raise that",
			plan->path,
			format_bytes(&ring->arena, (double)total_size(ring)));
	return 0;
}

/* A power cut can leave the newest file of a ring missing, empty or blank. */
static int check_appending(struct ring_writer *ring, struct error *error)
{
	const struct found newest = look_at(ring->names[0]);
	int64_t id = newest.ring_id;

	for (int age = 1; id < 0 && age < RING_FILES; age++)
		id = look_at(ring->names[age]).ring_id;
	if (newest.is_newer)
		return error_set(
			error,
			"%s is in a later version of the format; record to another file",
			ring->names[0]);
	if (newest.size && !newest.is_ours && (id < 0 || !ring->plan.max_bytes))
		return error_set(
			error,
			"%s is not a recording; name another file, or overwrite it with --force",
			ring->names[0]);
	if (id >= 0)
		ring->id = (uint32_t)id;
	ring->sizes[0] = newest.size;
	return 0;
}

static int open_newest(struct ring_writer *ring, int flags, struct error *error)
{
	const char *name = ring->names[0];

	ring->fd = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | flags,
			PRIVATE_MODE);
	if (ring->fd < 0 && errno == EEXIST)
		return error_set(
			error,
			"%s exists; go on with it by --append, overwrite it by --force, or name another file",
			name);
	if (ring->fd < 0)
		return fail(name, error);
	if (flock(ring->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_set(
			error,
			"another recorder is writing %s; stop it, or name another file",
			name);
	return 0;
}

static int open_stream(struct ring_writer *ring, struct error *error)
{
	const char *path = ring->plan.path;

	ring->is_stream = true;
	if (ring->plan.max_bytes)
		return error_set(
			error, "--max-size needs a regular file, not %s", path);
	ring->fd = strcmp(path, "-") != 0 ?
			   open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY) :
			   dup(STDOUT_FILENO);
	if (ring->fd < 0)
		return fail(path, error);
	if (isatty(ring->fd))
		return error_set(
			error,
			"a recording is not for a terminal; give -o FILE");
	return put_start(ring, error);
}

int ring_writer_open(struct ring_writer *ring, const struct recorder_plan *plan,
		     struct error *error)
{
	struct timespec now;
	struct stat status;
	const bool exists = !stat(plan->path, &status);

	clock_gettime(CLOCK_REALTIME, &now);
	*ring = (struct ring_writer){
		.plan = *plan,
		.id = (uint32_t)ns_of(now) ^ (uint32_t)getpid() << 16,
		.fd = -1,
	};
	for (int age = 0; age < RING_FILES; age++)
		ring->names[age] =
			ring_file_name(&ring->arena, plan->path, age);
	if (!strcmp(plan->path, "-") ||
	    (exists && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))))
		return open_stream(ring, error);
	if (exists && !S_ISREG(status.st_mode))
		return error_set(error, "%s is not a regular file; name one",
				 plan->path);

	/* A file is looked at under its lock, and made only if all is well. */
	if ((exists &&
	     open_newest(ring, plan->append || plan->force ? 0 : O_EXCL,
			 error)) ||
	    (plan->append && check_appending(ring, error)) ||
	    check_older(ring, error) ||
	    (!exists && open_newest(ring, O_EXCL, error)))
		return -1;
	if (plan->force && ftruncate(ring->fd, 0))
		return fail(plan->path, error);
	for (int age = 1; plan->force && plan->max_bytes && age < RING_FILES;
	     age++)
		unlink(ring->names[age]);
	if (ring->sizes[0] && !ring_writer_fits(ring, START_BYTES))
		return ring_writer_turn(ring, error);
	return put_start(ring, error);
}

bool ring_writer_fits(const struct ring_writer *ring, uint64_t bytes)
{
	return !ring->plan.max_bytes ||
	       ring->sizes[0] + bytes <= ring->plan.max_bytes / RING_FILES;
}

int ring_writer_turn(struct ring_writer *ring, struct error *error)
{
	const int full = ring->fd;
	int failed;

	if (ring_writer_sync(ring, error))
		return -1;
	for (int age = 1; age < RING_FILES; age++) {
		const struct found found = look_at(ring->names[age]);

		if (found.exists && !ring->sizes[age])
			return refuse_stranger(ring, age, error);
	}
	for (int age = RING_FILES - 1; age; age--) {
		if (!rename(ring->names[age - 1], ring->names[age]))
			ring->sizes[age] = ring->sizes[age - 1];
		else if (errno != ENOENT)
			return fail(ring->names[age], error);
		ring->sizes[age - 1] = 0;
	}
	failed = open_newest(ring, O_EXCL, error) || put_start(ring, error);
	close(full);
	return -failed;
}

int ring_writer_sync(struct ring_writer *ring, struct error *error)
{
	if (!ring->is_stream && fdatasync(ring->fd) && errno != EINVAL)
		return fail(ring->names[0], error);
	return 0;
}

void ring_writer_close(struct ring_writer *ring)
{
	if (ring->fd >= 0)
		close(ring->fd);
	arena_free(&ring->arena);
}
