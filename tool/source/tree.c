// SPDX-License-Identifier: GPL-2.0-only
/* Reading files under /proc and /sys, and picking numbers out of them. */
#include "source/tree.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Far above the module's stream for a million threads. */
#define MAX_FILE_BYTES ((size_t)1 << 29)

static const char *full_path(struct tree *tree, const char *path)
{
	return arena_printf(&tree->scratch, "%s%s", tree->root, path);
}

struct tree tree_branch(const struct tree *tree)
{
	return (struct tree){ .root = tree->root, .digest = tree->digest };
}

void tree_rejoin(struct tree *tree, struct tree *branch)
{
	tree->digest = branch->digest;
	arena_free(&branch->scratch);
}

/* Files in /proc do not know their size, so the buffer grows as it fills. */
static int read_all(int fd, char **buffer, size_t *size)
{
	size_t capacity = 0;

	for (;;) {
		ssize_t got;

		if (*size == capacity) {
			if (capacity >= MAX_FILE_BYTES)
				return EFBIG;
			capacity = capacity ? 2 * capacity : 16384;
			*buffer = need_memory(realloc(*buffer, capacity));
		}
		got = read(fd, *buffer + *size, capacity - *size);
		if (got > 0)
			*size += (size_t)got;
		else if (!got)
			return 0;
		else if (errno != EINTR)
			return errno;
	}
}

char *tree_read_bytes(struct tree *tree, const char *path, size_t *size)
{
	int fd = open(full_path(tree, path), O_RDONLY | O_CLOEXEC);
	char *buffer = NULL, *bytes = NULL;
	int failure;

	*size = 0;
	if (fd < 0)
		return NULL;
	failure = read_all(fd, &buffer, size);
	close(fd);
	if (!failure) {
		bytes = arena_array(&tree->scratch, *size + 1, 1);
		memcpy(bytes, buffer, *size);
		for (size_t i = 0; *tree->root && i < *size; i++)
			tree->digest = tree->digest * 131 + (uint8_t)bytes[i];
	}
	free(buffer);
	errno = failure;
	return bytes;
}

#define FORMAT_PATH(path, tree, format)                                 \
	do {                                                            \
		va_list args;                                           \
		va_start(args, format);                                 \
		(path) = arena_vprintf(&(tree)->scratch, format, args); \
		va_end(args);                                           \
	} while (0)

char *tree_read(struct tree *tree, const char *format, ...)
{
	const char *path;
	size_t size;

	FORMAT_PATH(path, tree, format);
	return tree_read_bytes(tree, path, &size);
}

uint64_t tree_number(struct tree *tree, const char *format, ...)
{
	const char *path;
	uint64_t number;

	FORMAT_PATH(path, tree, format);
	scan_numbers(tree_read(tree, "%s", path), &number, 1);
	return number;
}

bool tree_has(struct tree *tree, const char *format, ...)
{
	const char *path;

	FORMAT_PATH(path, tree, format);
	return !access(full_path(tree, path), F_OK);
}

static bool is_directory(DIR *parent, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return !fstatat(dirfd(parent), entry->d_name, &status,
			AT_SYMLINK_NOFOLLOW) &&
	       S_ISDIR(status.st_mode);
}

struct names tree_list(struct tree *tree, const char *path,
		       bool only_directories)
{
	DIR *directory = opendir(full_path(tree, path));
	struct names names = { 0 };
	const struct dirent *entry;

	if (!directory)
		return names;
	while ((entry = readdir(directory))) {
		if (!strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, "..") ||
		    (only_directories && !is_directory(directory, entry)))
			continue;
		*vec_push(&tree->scratch, &names) =
			arena_strdup(&tree->scratch, entry->d_name);
	}
	closedir(directory);
	return names;
}

uint64_t tree_count(struct tree *tree, const char *path)
{
	DIR *directory = opendir(full_path(tree, path));
	const struct dirent *entry;
	uint64_t count = 0;

	if (!directory)
		return ABSENT;
	while ((entry = readdir(directory)))
		count += entry->d_name[0] != '.';
	closedir(directory);
	return count;
}

const char *tree_real_name(struct tree *tree, const char *path)
{
	char *real = realpath(full_path(tree, path), NULL);
	const char *name = NULL;

	if (real)
		name = arena_strdup(&tree->scratch, strrchr(real, '/') + 1);
	free(real);
	return name;
}

char *next_line(char **text)
{
	char *line;

	do
		line = strsep(text, "\r\n");
	while (line && !*line);
	return line;
}

void scan_numbers(const char *text, uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *end = NULL;

		values[i] = ABSENT;
		if (text) {
			text += strspn(text, " \t");
			if (isdigit((unsigned char)*text))
				values[i] = strtoull(text, &end, 10);
		}
		text = end;
	}
}

uint64_t keyed_number(const char *text, const char *key)
{
	size_t length = strlen(key);
	uint64_t number = ABSENT;

	for (; text; text = strchr(text, '\n')) {
		text += strspn(text, "\n ");
		if (starts_with(text, key) &&
		    (text[length] == ' ' || text[length] == ':')) {
			scan_numbers(text + length + 1, &number, 1);
			break;
		}
	}
	return number;
}

uint64_t sum_prefixed(const char *text, const char *prefix)
{
	uint64_t sum = ABSENT;

	for (; text; text = text_after(text, "\n"))
		if (starts_with(text, prefix))
			sum = add_any(sum, number_after(text, " "));
	return sum;
}

const char *text_after(const char *text, const char *key)
{
	const char *found = text ? strstr(text, key) : NULL;

	return found ? found + strlen(key) : NULL;
}

uint64_t number_after(const char *text, const char *key)
{
	uint64_t number;

	scan_numbers(text_after(text, key), &number, 1);
	return number;
}

bool is_among(const char *word, const char *words)
{
	size_t length = strlen(word);

	for (; words; words = text_after(words, " "))
		if (strcspn(words, " ") == length && starts_with(words, word))
			return true;
	return false;
}
