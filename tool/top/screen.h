/* SPDX-License-Identifier: GPL-2.0-only */
/* Lays a scene out on a canvas, as a view asks. Pure functions. */
#ifndef SATACCT_TOP_SCREEN_H
#define SATACCT_TOP_SCREEN_H

#include "top/canvas.h"
#include "top/scene.h"
#include "top/view.h"

/*
 * Also makes the @list that the next key acts on, and scrolls the view to fit.
 * @canvas is empty but for its size.
 */
void draw_screen(struct canvas *canvas, struct view *view, struct list *list,
		 const struct scene *scene);

/* The parts. Each starts at the canvas's line, and ends before line @end. */
void draw_resources(struct canvas *canvas, const struct scene *scene,
		    size_t end);
void draw_list(struct canvas *canvas, struct view *view,
	       const struct list *list, const struct scene *scene, size_t end);

/* Gives how many lines the sheet has. */
size_t draw_sheet(struct canvas *canvas, struct view *view,
		  const struct scene *scene, size_t end);

#endif
