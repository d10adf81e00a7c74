// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds files by their identity, and copies their tables. No descriptor is
 * kept: a file that may not be there later is copied when first seen, and the
 * rest are opened again when a frame needs them.
 */
#include "stacks/files.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HELD_MAX ((size_t)256 << 20)
/* Tables this small cost less to copy than a program's deletion would lose. */
#define SMALL_TABLES ((size_t)128 << 10)
#define REMEMBERED_FILES 251
#define DELETED " (deleted)"

typedef bool suits_fn(const struct image *image);

/* An O_PATH descriptor cannot be read. */
static int reopen(int fd)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open_regular(path);
}

static bool same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
	       a->st_size == b->st_size && same_time(a->st_mtim, b->st_mtim) &&
	       same_time(a->st_ctim, b->st_ctim);
}

/* Every process maps the same few libraries, so answers are remembered. */
void file_identify(struct file_identity *file, int fd)
{
	static struct answer {
		struct stat status;
		struct file_identity file;
	} answers[REMEMBERED_FILES];
	const char *path = file->path;
	struct answer *answer;
	struct stat status;
	struct image image;

	*file = (struct file_identity){ .path = path };
	if (fstat(fd, &status))
		return;
	answer = &answers[status.st_ino % REMEMBERED_FILES];
	if (!same_file(&answer->status, &status)) {
		file->size = status.st_size;
		fd = reopen(fd);
		if (fd < 0)
			return;
		if (image_open(&image, fd))
			image_identify(&image, fd, file);
		image_close(&image);
		close(fd);
		*answer = (struct answer){ status, *file };
	}
	*file = answer->file;
	file->path = path;
}

static int compare_builds(const struct file_identity *a,
			  const struct file_identity *b)
{
	return compare_u64(a->build_id_length, b->build_id_length) ?:
		       memcmp(a->build_id, b->build_id, a->build_id_length);
}

static int compare_files(const void *first, const void *second)
{
	const struct file_identity *a = first, *b = second;

	return compare_u64(a->size, b->size) ?:
		       compare_builds(a, b)  ?:
					       strcmp(a->path, b->path);
}

/* Symbols that are read for naming have the limit to themselves, file by file. */
static bool copy_tables(struct files *files, struct file *file,
			struct image *image, int fd, unsigned int parts)
{
	size_t held = parts & IMAGE_UNWIND ? files->held : 0;

	if (image_parts_size(image, parts) + held > HELD_MAX) {
		file->no_room = true;
		return false;
	}
	if (!image_copy_parts(image, fd, parts))
		return false;
	if (parts & IMAGE_UNWIND)
		files->held += image->held;
	return true;
}

static bool try_path(struct files *files, struct file *file, const char *path,
		     suits_fn *suits, unsigned int parts, struct image *image)
{
	struct file_identity found = { 0 };
	int fd = open_regular(path);
	bool taken = false;

	if (fd < 0)
		return false;
	if (image_open(image, fd) && suits(image)) {
		file_identify(&found, fd);
		taken = !compare_builds(&found, &file->identity) &&
			copy_tables(files, file, image, fd, parts);
	}
	if (!taken)
		image_close(image);
	close(fd);
	return taken;
}

/* "ab/cdef..." */
static void format_build_id(const struct file_identity *identity, char *text)
{
	*text = '\0';
	for (size_t i = 0; i < identity->build_id_length; i++)
		text += sprintf(text, i ? "%02x" : "%02x/",
				identity->build_id[i]);
}

/* Fills @image from the first file that suits, and is of the same build. */
static bool search(struct files *files, struct file *file, suits_fn *suits,
		   unsigned int parts, struct image *image)
{
	const char *own = file->identity.path, *last = strrchr(own, '/');
	const char *const roots[] = { files->symfs, "" };
	char id[2 * BUILD_ID_MAX + 2], path[PATH_MAX];
	const struct {
		const char *before, *middle, *after;
	} forms[] = {
		{ "", own, "" },
		{ "/usr/lib/debug/.build-id/", id, ".debug" },
		{ "/.build-id/", id, ".debug" },
		{ "/usr/lib/debug", own, ".debug" },
		{ "/usr/lib/debug", own, "" },
		{ "", own, ".debug" },
		{ "", last ?: own, "" },
	};

	if (!file->identity.build_id_length)
		return false;
	format_build_id(&file->identity, id);
	for (size_t root = !files->symfs; root < ARRAY_SIZE(roots); root++)
		for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
			if (snprintf(path, sizeof(path), "%s%s%s%s",
				     roots[root], forms[i].before,
				     forms[i].middle,
				     forms[i].after) < (int)sizeof(path) &&
			    try_path(files, file, path, suits, parts, image))
				return true;
	return false;
}

static bool is_at_its_path(const struct file *file, int fd)
{
	struct stat by_path, by_descriptor;

	return !stat(file->identity.path, &by_path) &&
	       !fstat(fd, &by_descriptor) &&
	       same_file(&by_path, &by_descriptor);
}

static void copy_if_fleeting(struct files *files, struct file *file, int handed)
{
	const unsigned int parts = IMAGE_UNWIND | IMAGE_SYMBOLS;
	int fd = reopen(handed);

	if (fd < 0)
		return;
	if (image_open(&file->code, fd) &&
	    (image_parts_size(&file->code, parts) <= SMALL_TABLES ||
	     !is_at_its_path(file, fd)) &&
	    copy_tables(files, file, &file->code, fd, parts))
		file->code_sought = file->code_has_symbols = true;
	else
		image_close(&file->code);
	close(fd);
}

static struct file *new_file(struct files *files, const char *path)
{
	struct file *file = arena_array(&files->arena, 1, sizeof(*file));

	file->identity.path = arena_strdup(&files->arena, path);
	file->older = files->newest;
	files->newest = file;
	return file;
}

struct file *files_add(struct files *files,
		       const struct file_identity *identity, int fd)
{
	struct file_identity key = *identity;
	const char *mark = strstr(key.path, DELETED);
	char path[PATH_MAX];
	struct file **found, *file;

	if (mark && !strcmp(mark, DELETED)) {
		snprintf(path, sizeof(path), "%.*s", (int)(mark - key.path),
			 key.path);
		key.path = path;
	}
	if (key.build_id_length > BUILD_ID_MAX)
		key.build_id_length = 0;
	found = tfind(&key, &files->tree, compare_files);
	if (found)
		return *found;
	file = new_file(files, key.path);
	key.path = file->identity.path;
	file->identity = key;
	need_memory(tsearch(file, &files->tree, compare_files));
	if (fd >= 0 && key.build_id_length)
		copy_if_fleeting(files, file, fd);
	return file;
}

struct file *files_add_vdso(struct files *files, const void *bytes, size_t size)
{
	struct file *file = new_file(files, VDSO_PATH);

	if (!image_from_bytes(&file->code, bytes, size))
		return NULL;
	image_identify(&file->code, -1, &file->identity);
	file->is_vdso = file->code_sought = file->code_has_symbols = true;
	return file;
}

static void leave(void *node)
{
	(void)node;
}

void files_free(struct files *files)
{
	for (struct file *file = files->newest; file; file = file->older) {
		cfi_close(file->code_cfi);
		cfi_close(file->debug_cfi);
		image_close(&file->code);
		image_close(&file->debug);
		image_close(&file->named);
		symbols_free(&file->symbols);
	}
	tdestroy(files->tree, leave);
	arena_free(&files->arena);
}

uint64_t file_address(struct files *files, struct file *file, uint64_t offset)
{
	if (!file->code_sought)
		search(files, file, image_has_code, IMAGE_UNWIND, &file->code);
	file->code_sought = true;
	return image_code_address(&file->code, offset);
}

static bool has_debug_frame(const struct image *image)
{
	return image_debug_frame(image);
}

static struct cfi *separate_cfi(struct files *files, struct file *file)
{
	if (!file->debug_sought && cfi_supported &&
	    !has_debug_frame(&file->code) &&
	    search(files, file, has_debug_frame, IMAGE_UNWIND, &file->debug))
		file->debug_cfi = cfi_open(&file->debug);
	file->debug_sought = true;
	return file->debug_cfi;
}

/* DWARF's tables come first: ARM's own are wrong inside a prologue. */
const struct rule *file_rule(struct files *files, struct file *file,
			     uint64_t address)
{
	struct arena *arena = &files->arena;
	const struct rule *rule = NULL;

	if (!file->code_cfi)
		file->code_cfi = cfi_open(&file->code);
	if (file->is_vdso)
		rule = arm64_signal_rule(arena, &file->code, address);
	if (!rule)
		rule = cfi_rule(arena, file->code_cfi, address);
	if (!rule)
		rule = cfi_rule(arena, separate_cfi(files, file), address);
	return rule ?: exidx_rule(arena, &file->code, address);
}

static bool has_symbols(const struct image *image)
{
	return image_symbol_table(image);
}

static bool has_all_symbols(const struct image *image)
{
	return has_symbols(image) && image_section(image, ".symtab");
}

static const struct image *best_symbols(struct files *files, struct file *file)
{
	if (file->code_has_symbols && has_all_symbols(&file->code))
		return &file->code;
	if (search(files, file, has_all_symbols, IMAGE_SYMBOLS, &file->named))
		return &file->named;
	if (file->code_has_symbols)
		return &file->code;
	search(files, file, has_symbols, IMAGE_SYMBOLS, &file->named);
	return &file->named;
}

const char *file_symbol(struct files *files, struct file *file,
			uint64_t address)
{
	if (!file->symbols_sought)
		symbols_add_image(&file->symbols, best_symbols(files, file));
	file->symbols_sought = true;
	return symbols_find(&file->symbols, address);
}
