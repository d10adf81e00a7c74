/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one way that sources read /proc and /sys, so that a captured tree can
 * stand in for the machine. Paths are absolute, as on the machine.
 */
#ifndef SATACCT_SOURCE_TREE_H
#define SATACCT_SOURCE_TREE_H

#include "util/arena.h"

struct tree {
	const char *root; /* "" for this machine */
	struct arena scratch; /* holds all that is read, until freed */
	uint64_t digest; /* of all that was read: did anything change? */
};

struct names {
	const char **at;
	size_t count;
};

/* Reads one of many things: tree_rejoin() frees all that the branch read. */
struct tree tree_branch(const struct tree *tree);
void tree_rejoin(struct tree *tree, struct tree *branch);

/* A whole file and a NUL after it, or NULL with errno set. */
char *tree_read_bytes(struct tree *tree, const char *path, size_t *size);
char *tree_read(struct tree *tree, const char *format, ...) PRINTF_LIKE(2);

/* The number that a file starts with, or ABSENT. */
uint64_t tree_number(struct tree *tree, const char *format, ...) PRINTF_LIKE(2);

bool tree_has(struct tree *tree, const char *format, ...) PRINTF_LIKE(2);

/* A directory's entries; with @only_directories, not its files or links. */
struct names tree_list(struct tree *tree, const char *path,
		       bool only_directories);

/* How many entries a directory has, or ABSENT with errno set. */
uint64_t tree_count(struct tree *tree, const char *path);

/* The last part of where a path leads, links followed, or NULL. */
const char *tree_real_name(struct tree *tree, const char *path);

/* These take NULL as an empty text, so an absent file needs no special case. */

/* Cuts the next line that is not empty off *@text; NULL at the end. */
char *next_line(char **text);

/* Reads numbers up to the first other word. The rest of @values is ABSENT. */
void scan_numbers(const char *text, uint64_t *values, size_t count);

/* The number after @key on a line such as "key 12" or "key: 12", or ABSENT. */
uint64_t keyed_number(const char *text, const char *key);

/* The sum over all such lines whose key begins with @prefix, or ABSENT. */
uint64_t sum_prefixed(const char *text, const char *prefix);

/* What follows the first @key, or NULL; and that as a number, or ABSENT. */
const char *text_after(const char *text, const char *key);
uint64_t number_after(const char *text, const char *key);

/* Whether @word is one of @words, which spaces divide. */
bool is_among(const char *word, const char *words);

/* @value in a unit @factor times smaller. */
static inline uint64_t scaled(uint64_t value, uint64_t factor)
{
	return value == ABSENT ? ABSENT : value * factor;
}

#endif
