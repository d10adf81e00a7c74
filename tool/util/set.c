// SPDX-License-Identifier: GPL-2.0-only
/* A record for each key of an intern table. */
#include "util/set.h"

#include <string.h>

void *set_find(const struct set *set, const void *key, size_t key_size)
{
	const int64_t number = intern_find(&set->keys, key, key_size);

	return number < 0 ? NULL : set->records.at[number];
}

void *set_enter(struct set *set, const void *key, size_t key_size, size_t size)
{
	const uint32_t number = intern(&set->arena, &set->keys, key, key_size);

	if (number == set->records.count)
		*vec_push(&set->arena, &set->records) = memcpy(
			arena_array(&set->arena, 1, size), key, key_size);
	return set->records.at[number];
}

void set_free(struct set *set)
{
	arena_free(&set->arena);
	*set = (struct set){ 0 };
}
