/* SPDX-License-Identifier: GPL-2.0-only */
/* Prometheus's text exposition format, version 0.0.4. */
#ifndef SATACCT_RENDER_PROMETHEUS_H
#define SATACCT_RENDER_PROMETHEUS_H

#include <stdio.h>

#include "analysis/totals.h"
#include "model/window.h"

/* @totals has been advanced to @snapshot, unless that lacks the module. */
void render_prometheus(FILE *out, const struct snapshot *snapshot,
		       const struct totals *totals);

#endif
