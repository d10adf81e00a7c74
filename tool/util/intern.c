// SPDX-License-Identifier: GPL-2.0-only
/* A hash table with open addressing, which is never more than half full. */
#include "util/intern.h"

#include <string.h>

#define FIRST_SLOTS 64

static uint32_t hash_of(const char *key, size_t length)
{
	uint64_t hash = length;

	for (size_t at = 0; at < length; at += sizeof(hash)) {
		uint64_t word = 0;

		if (length - at >= sizeof(word))
			memcpy(&word, key + at, sizeof(word));
		else
			memcpy(&word, key + at, length - at);
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 29;
	}
	return (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* The slot that holds @key, or the empty one where it belongs. */
static uint32_t *find_slot(const struct intern_table *table,
			   const struct interned *key)
{
	for (size_t at = key->hash;; at++) {
		uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
		const struct interned *held;

		if (!*slot)
			return slot;
		held = &table->keys.at[*slot - 1];
		if (held->hash == key->hash && held->length == key->length &&
		    !memcmp(held->bytes, key->bytes, key->length))
			return slot;
	}
}

static void grow(struct arena *arena, struct intern_table *table)
{
	table->slot_count = table->slots ? 2 * table->slot_count : FIRST_SLOTS;
	table->slots =
		arena_array(arena, table->slot_count, sizeof(*table->slots));
	for (uint32_t i = 0; i < table->keys.count; i++)
		*find_slot(table, &table->keys.at[i]) = i + 1;
}

uint32_t intern(struct arena *arena, struct intern_table *table,
		const void *key, size_t length)
{
	struct interned entry = { key, (uint32_t)length, hash_of(key, length) };
	uint32_t *slot;

	if (2 * table->keys.count >= table->slot_count)
		grow(arena, table);
	slot = find_slot(table, &entry);
	if (!*slot) {
		entry.bytes =
			memcpy(arena_array(arena, length + 1, 1), key, length);
		*vec_push(arena, &table->keys) = entry;
		*slot = (uint32_t)table->keys.count;
	}
	return *slot - 1;
}

int64_t intern_find(const struct intern_table *table, const void *key,
		    size_t length)
{
	const struct interned entry = { key, (uint32_t)length,
					hash_of(key, length) };

	return table->slots ? (int64_t)*find_slot(table, &entry) - 1 : -1;
}
