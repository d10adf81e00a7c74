// SPDX-License-Identifier: GPL-2.0-only
/* Growing buffers, varints and counted strings. */
#include "util/bytes.h"

#include <stdlib.h>
#include <string.h>

uint8_t *bytes_extend(struct bytes *bytes, size_t count)
{
	if (!bytes->at || count > bytes->capacity - bytes->count) {
		bytes->capacity = (bytes->count + count) / 2 * 3 + 256;
		bytes->at = need_memory(realloc(bytes->at, bytes->capacity));
	}
	bytes->count += count;
	return bytes->at + bytes->count - count;
}

void bytes_put(struct bytes *bytes, const void *data, size_t count)
{
	if (count)
		memcpy(bytes_extend(bytes, count), data, count);
}

void bytes_free(struct bytes *bytes)
{
	free(bytes->at);
	*bytes = (struct bytes){ 0 };
}

void bytes_put_number(struct bytes *bytes, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*bytes_extend(bytes, 1) = (uint8_t)(number | 0x80);
	*bytes_extend(bytes, 1) = (uint8_t)number;
}

void bytes_put_text(struct bytes *bytes, const char *text)
{
	bytes_put_number(bytes, strlen(text));
	bytes_put(bytes, text, strlen(text));
}

const char *scan_bytes(struct scanner *in, struct arena *arena, uint64_t length)
{
	if (length > (size_t)(in->end - in->at))
		length = scan_fail(in);
	if (!length)
		return "";
	in->at += length;
	return arena_strndup(arena, (const char *)in->at - length,
			     (size_t)length);
}

const char *scan_text(struct scanner *in, struct arena *arena)
{
	return scan_bytes(in, arena, scan_number(in));
}
