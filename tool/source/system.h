/* SPDX-License-Identifier: GPL-2.0-only */
/* Readers of /proc and /sys. What they keep is allocated in @arena. */
#ifndef SATACCT_SOURCE_SYSTEM_H
#define SATACCT_SOURCE_SYSTEM_H

#include "model/system.h"
#include "source/tree.h"

/* Never fails: what cannot be read is ABSENT, or missing from its list. */
void system_read(struct tree *tree, struct arena *arena, struct system *system);

/* Its parts that have files of their own. */
void disks_read(struct tree *tree, struct arena *arena, struct system *system);
void quotas_read(struct tree *tree, struct arena *arena, struct system *system);

/*
 * These turn what a user typed into the name that reports use, or give NULL if
 * there is no such thing. The result lives in the tree's scratch memory.
 */
const char *disk_resolve(struct tree *tree, const char *typed,
			 bool *is_partition);
const char *cgroup_resolve(struct tree *tree, const char *typed, bool *exists);

#endif
