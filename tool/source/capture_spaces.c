// SPDX-License-Identifier: GPL-2.0-only
/*
 * What names a process's addresses: the files that it has mapped, and the
 * perf-PID.map in which a JIT lists its code. The process chooses what is at
 * that path, and we are root, so it is opened with suspicion.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/capture_parts.h"
#include "source/tree.h"

#define DELETED " (deleted)"
#define ANONYMOUS (-1)
/* In /proc/PID/stat, counting from the state. */
#define FIELDS_BEFORE_START_TIME 19
#define CLOCK_SLACK_S 2

struct known_file {
	struct file_key {
		uint64_t device, inode, size, changed_s, changed_ns;
	} key;
	struct file_identity identity;
};

struct directory {
	uint64_t device, inode;
	int fd;
};

/* Any process: it may generate code later, which gives it no new space. */
struct jit {
	uint32_t pid;
	uint32_t inner_pid;
	int tmp; /* its /tmp, which stays open after its container has gone */
	uid_t owner;
	time_t born;
};

static const char *path_of(struct arena *arena, int fd)
{
	char link[32], path[PATH_MAX];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = readlink(link, path, sizeof(path));
	if (length <= 0)
		return "[unknown]";
	if ((size_t)length > strlen(DELETED) &&
	    !memcmp(path + length - strlen(DELETED), DELETED, strlen(DELETED)))
		length -= (ssize_t)strlen(DELETED);
	return arena_strndup(arena, path, (size_t)length);
}

/* Every process maps the same few files, so each is looked into once. */
static struct file_identity identify(struct capture *capture, int fd)
{
	struct known_file *file;
	struct file_key key;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return (struct file_identity){ .path = "[unknown]" };
	key = (struct file_key){ status.st_dev, status.st_ino,
				 (uint64_t)status.st_size,
				 (uint64_t)status.st_ctim.tv_sec,
				 (uint64_t)status.st_ctim.tv_nsec };
	file = set_enter(&capture->files, &key, sizeof(key), sizeof(*file));
	if (!file->identity.path) {
		file_identify(&file->identity, fd);
		file->identity.path = path_of(&capture->files.arena, fd);
	}
	return file->identity;
}

static time_t birth_of(struct tree *tree, uint32_t pid)
{
	const char *text = tree_read(tree, "/proc/%u/stat", pid);
	struct timespec up;
	uint64_t ticks;

	text = text ? strrchr(text, ')') : NULL;
	for (int i = 0; text && i <= FIELDS_BEFORE_START_TIME; i++)
		text = strchr(text + 1, ' ');
	scan_numbers(text, &ticks, 1);
	if (ticks == ABSENT || clock_gettime(CLOCK_BOOTTIME, &up))
		return 0;
	return time(NULL) - up.tv_sec +
	       (time_t)(ticks / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* A link is followed only where it means to us what it means to the process. */
static int open_tmp(struct tree *tree, uint32_t pid)
{
	const char *root = arena_printf(&tree->scratch, "/proc/%u/root", pid);
	int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	struct stat theirs, ours;

	if (stat(root, &theirs) || stat("/", &ours) ||
	    theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino)
		flags |= O_NOFOLLOW;
	return open(arena_join(&tree->scratch, root, "/", "tmp"), flags);
}

/* Thousands of processes share a few directories, and so their descriptors. */
static int share_directory(struct capture *capture, int fd)
{
	const size_t known = capture->directories.records.count;
	struct directory *directory;
	struct stat status;

	if (fd < 0)
		return -1;
	if (fstat(fd, &status)) {
		close(fd);
		return -1;
	}
	directory = set_enter(
		&capture->directories,
		&(struct directory){ status.st_dev, status.st_ino, fd },
		offsetof(struct directory, fd), sizeof(*directory));
	if (capture->directories.records.count == known)
		close(fd);
	else
		directory->fd = fd;
	return directory->fd;
}

/* A file older than the process is that of an earlier one with its pid. */
static bool is_perf_map(const struct jit *jit, const struct stat *status)
{
	return S_ISREG(status->st_mode) && status->st_nlink == 1 &&
	       (status->st_uid == jit->owner || !status->st_uid) &&
	       status->st_mtime + CLOCK_SLACK_S >= jit->born;
}

static void send_perf_map(struct capture *capture, const struct jit *jit)
{
	struct arena arena = { 0 };
	const char *name = arena_printf(&arena, "perf-%u.map", jit->inner_pid);
	/* By its path alone at first: opening a device or a pipe has effects. */
	const int handle =
		openat(jit->tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	FILE *file = NULL;

	if (handle >= 0 && !fstat(handle, &status) &&
	    is_perf_map(jit, &status)) {
		if (status.st_size > PERF_MAP_MAX_BYTES)
			capture_notice(
				capture,
				"/tmp/%s is over %u MiB, so its names are left out.",
				name, PERF_MAP_MAX_BYTES >> 20);
		else
			file = fopen(arena_printf(&arena, "/proc/self/fd/%d",
						  handle),
				     "re");
	}
	if (file) {
		uint8_t *text = arena_array(&arena, (size_t)status.st_size, 1);
		size_t length = fread(text, 1, (size_t)status.st_size, file);

		sink_send(&capture->sink,
			  &(struct event){ EVENT_PERF_MAP,
					   .perf_map = { jit->pid,
							 (uint32_t)length,
							 text } });
		fclose(file);
	}
	if (handle >= 0)
		close(handle);
	arena_free(&arena);
}

static void note_jit(struct capture *capture, const struct satacct_space *space)
{
	struct tree tree = { .root = "" };
	struct jit *jit;

	if (!capture->own_proc ||
	    set_find(&capture->jits, &space->pid, sizeof(jit->pid)))
		return;
	jit = set_enter(&capture->jits, &space->pid, sizeof(jit->pid),
			sizeof(*jit));
	jit->inner_pid = space->inner_pid;
	jit->tmp = share_directory(capture, open_tmp(&tree, jit->pid));
	jit->born = birth_of(&tree, jit->pid);
	jit->owner = (uid_t)keyed_number(
		tree_read(&tree, "/proc/%u/status", jit->pid), "Uid");
	arena_free(&tree.scratch);
	if (capture->plan->streaming && jit->tmp >= 0)
		send_perf_map(capture, jit);
}

/* Gives the path that stands for it. */
static const char *send_vdso(struct capture *capture, uint32_t pid,
			     const struct satacct_mapping *mapping)
{
	const uint32_t size = (uint32_t)vdso_copy(&capture->vdso, pid,
						  mapping->start, mapping->end);

	if (size)
		sink_send(&capture->sink,
			  &(struct event){
				  EVENT_VDSO,
				  .vdso = { size, capture->vdso.image } });
	return VDSO_PATH;
}

static void send_space(struct capture *capture,
		       const struct satacct_space *space)
{
	struct mapping *mappings =
		need_memory(calloc(space->count + 1, sizeof(*mappings)));

	for (size_t i = 0; i < space->count; i++) {
		const struct satacct_mapping *from = &capture->mappings[i];

		mappings[i] = (struct mapping){ from->start, from->end,
						from->offset, .fd = from->fd };
		if (from->flags & SATACCT_MAPPING_VDSO)
			mappings[i].file.path =
				send_vdso(capture, space->pid, from);
		else if (from->fd != ANONYMOUS)
			mappings[i].file = identify(capture, from->fd);
	}
	sink_send(&capture->sink,
		  &(struct event){ EVENT_SPACE,
				   .space = { space->space_id, space->pid,
					      mappings, space->count } });
	free(mappings);
	note_jit(capture, space);
}

void spaces_send(struct capture *capture)
{
	for (;;) {
		struct satacct_space space = {
			.mappings = (uintptr_t)capture->mappings
		};

		if (ioctl(capture->device, SATACCT_IOC_NEXT_SPACE, &space))
			return;
		send_space(capture, &space);
	}
}

void perf_maps_send(struct capture *capture)
{
	const struct sink *sink = &capture->sink;

	vec_for_each(record, &capture->jits.records) {
		const struct jit *jit = *record;

		if (jit->tmp >= 0 &&
		    (!sink->wants_perf_map ||
		     sink->wants_perf_map(sink->context, jit->pid)))
			send_perf_map(capture, jit);
	}
}

void perf_maps_close(struct capture *capture)
{
	vec_for_each(record, &capture->directories.records)
		close(((const struct directory *)*record)->fd);
	set_free(&capture->directories);
	set_free(&capture->jits);
}
