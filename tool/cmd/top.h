/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of satacct top that a build may lack. */
#ifndef SATACCT_CMD_TOP_H
#define SATACCT_CMD_TOP_H

#include "cmd/options.h"

/* Gives the exit status. */
int top_show(const struct options *options, uint64_t interval_ns);

#endif
