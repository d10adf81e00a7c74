/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers distinct keys 0, 1, 2 ... in the order in which they first come. */
#ifndef SATACCT_UTIL_INTERN_H
#define SATACCT_UTIL_INTERN_H

#include "util/arena.h"

struct interned {
	const void *bytes; /* an aligned copy, with a NUL after it */
	uint32_t length, hash;
};

/* A zeroed one is empty. It lives in the arena that is passed with it. */
struct intern_table {
	VEC(struct interned) keys;
	uint32_t *slots; /* a key's number plus 1, or 0 */
	size_t slot_count;
};

/* A new key gets the number that is the count of those before it. */
uint32_t intern(struct arena *arena, struct intern_table *table,
		const void *key, size_t length);

/* A key's number, or -1 if it has none. */
int64_t intern_find(const struct intern_table *table, const void *key,
		    size_t length);

#endif
