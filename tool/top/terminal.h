/* SPDX-License-Identifier: GPL-2.0-only */
/* The terminal, which is put back as it was however the program ends. */
#ifndef SATACCT_TOP_TERMINAL_H
#define SATACCT_TOP_TERMINAL_H

#include "top/canvas.h"

/* From terminal_wait(): Ctrl-C, or the terminal has gone. */
#define PRESS_INTERRUPT (-2)

/* From now on, messages wait for terminal_complaint() and for the exit. */
void terminal_hold_stderr(void);

/* Ends the program if the terminal cannot show a full screen. */
void terminal_open(void);

/* An empty canvas of the terminal's size. */
struct canvas terminal_canvas(void);
void terminal_draw(const struct canvas *canvas);

/* A key; or PRESS_NOTHING at @due_ns, or when the screen needs drawing. */
int terminal_wait(uint64_t due_ns);

/* The newest line that was written to stderr since the last call, or NULL. */
const char *terminal_complaint(void);

#endif
