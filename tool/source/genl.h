/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's stream, by generic netlink. */
#ifndef SATACCT_SOURCE_GENL_H
#define SATACCT_SOURCE_GENL_H

#include "util/base.h"

struct stream {
	char *bytes; /* the caller frees them, after a failure too */
	size_t size, capacity;
};

/* Gives 0 or an errno value: ENOENT if there is no such family, or no netlink. */
int genl_fetch(uint32_t parts, uint64_t exited_since_ns, struct stream *stream);

#endif
