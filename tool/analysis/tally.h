/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds a capture's events up to a profile. */
#ifndef SATACCT_ANALYSIS_TALLY_H
#define SATACCT_ANALYSIS_TALLY_H

#include "model/capture.h"

struct tally *tally_create(const char *symfs, const char *kernel_symbols);
void tally_destroy(struct tally *tally);
struct sink tally_sink(struct tally *tally);

/* Why the kernel's symbols are no use, or NULL. Known from the first event. */
const char *tally_failure(const struct tally *tally);

/* Once, after the last event. The profile owes nothing to the tally. */
void tally_finish(struct tally *tally, struct profile *profile);

#endif
