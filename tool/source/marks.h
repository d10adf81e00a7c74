/* SPDX-License-Identifier: GPL-2.0-only */
/* How 'satacct mark' reaches the recorders that the same user runs. */
#ifndef SATACCT_SOURCE_MARKS_H
#define SATACCT_SOURCE_MARKS_H

#include "source/frames.h"

/* A descriptor that is readable when a mark comes, or -1. */
int marks_listen(struct error *error);

/* The sender, who waits for mark_confirm(); or -1 if no mark has come. */
int mark_receive(int listener, char text[MOST_MARK_BYTES + 1]);
void mark_confirm(int sender);

/* Waits until every recorder has written it. It fails if there is none. */
int mark_send(const char *text, struct error *error);

#endif
