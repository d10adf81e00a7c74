// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stacks of waits that were still open at the end. A module cannot walk
 * another task's stack, so they come from /proc. What is read there belongs to
 * the wait only if the thread has not run since: a later snapshot tells.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source/capture_parts.h"
#include "source/tree.h"

/* How many are held until a snapshot has vouched for them. */
#define BATCH 512

/* Gives each name one made-up address. */
static uint64_t address_of(struct capture *capture, const char *name)
{
	const size_t known = capture->frame_names.keys.count;
	const uint64_t address = 1 + intern(&capture->arena,
					    &capture->frame_names, name,
					    strlen(name));

	if (address > known)
		sink_send(&capture->sink,
			  &(struct event){ EVENT_SYMBOL,
					   .symbol = { address, name } });
	return address;
}

/*
 * "[<0>] dm_wait+0x8a/0x110 [dm_mod]", or without kallsyms "[<0>] 0xc0123456".
 * Old kernels end with an address of all ones. 0 if the line is no frame.
 */
static uint64_t parse_frame(struct capture *capture, char *line)
{
	char *name = strchr(line, ' '), *offset;
	const char *module;

	if (!name++)
		return 0;
	if (starts_with(name, "0x")) {
		const uint64_t address = strtoull(name, NULL, 16);

		return address > FIRST_KERNEL_ADDRESS &&
				       (uint32_t)address != UINT32_MAX ?
			       address - 1 :
			       0;
	}
	offset = name + strcspn(name, "+");
	module = offset + strcspn(offset, " ");
	memmove(offset, module, strlen(module) + 1);
	return address_of(capture, name);
}

static void read_kernel_stack(struct capture *capture, struct tree *tree,
			      struct capture_sample *sample)
{
	struct satacct_sample *head = &sample->head;
	char *text = tree_read(tree, "/proc/%u/stack", head->tid), *line;

	while ((line = next_line(&text)) &&
	       head->kernel_depth < SATACCT_KERNEL_FRAMES) {
		const uint64_t address = parse_frame(capture, line);

		if (address)
			sample->kernel[head->kernel_depth++] = address;
	}
	if (head->kernel_depth == SATACCT_KERNEL_FRAMES)
		head->flags |= SATACCT_SAMPLE_KERNEL_CUT;
}

static void read_user_stack(const struct capture *capture, struct arena *arena,
			    struct capture_sample *sample)
{
	const size_t most = capture->request.user_stack_bytes;
	const int fd =
		open(arena_printf(arena, "/proc/%u/mem", sample->head.tid),
		     O_RDONLY | O_CLOEXEC);
	uint8_t *memory = arena_array(arena, most, 1);
	ssize_t got;

	sample->memory = memory;
	if (fd < 0)
		return;
	got = pread(fd, memory, most, (off_t)sample->registers.sp);
	sample->head.user_bytes = got > 0 ? (uint32_t)got : 0;
	close(fd);
}

static void read_wait(struct capture *capture, struct tree *tree,
		      const struct open_wait *wait, struct event *event)
{
	struct capture_sample *sample = &event->sample;

	event->type = EVENT_SAMPLE;
	sample->head = wait->head;
	sample->registers = wait->registers;
	sample->head.kernel_depth = 0;
	sample->head.user_bytes = 0;
	sample->unread = !capture->own_proc || !sample->head.tid;
	if (sample->unread)
		return;
	if (capture->request.flags & SATACCT_CAPTURE_KERNEL)
		read_kernel_stack(capture, tree, sample);
	if (sample->head.abi != SATACCT_ABI_NONE)
		read_user_stack(capture, &tree->scratch, sample);
}

static bool kept_still(const struct snapshot *before,
		       const struct snapshot *after, uint64_t id)
{
	const struct task *old =
		vec_find(&before->module.threads, &id, compare_ids);
	const struct task *now =
		vec_find(&after->module.threads, &id, compare_ids);

	return old && now && !now->exited &&
	       old->states[SATACCT_RUN] == now->states[SATACCT_RUN];
}

static void send_batch(struct capture *capture, const struct open_wait *waits,
		       size_t count)
{
	struct tree tree = { .root = "" };
	struct event *events =
		arena_array(&tree.scratch, count, sizeof(*events));
	struct snapshot after;
	struct error error;
	bool vouched;

	for (size_t i = 0; i < count; i++)
		read_wait(capture, &tree, &waits[i], &events[i]);
	vouched = !ledgers_take(capture, &after, &error);
	for (size_t i = 0; i < count; i++) {
		struct capture_sample *sample = &events[i].sample;

		sample->unread |= !vouched ||
				  !kept_still(&capture->last, &after,
					      sample->head.thread_id);
		if (sample->unread) {
			sample->head.kernel_depth = 0;
			sample->head.abi = SATACCT_ABI_NONE;
		}
		capture_send_sample(capture, &events[i]);
	}
	snapshot_free(&after);
	arena_free(&tree.scratch);
}

static uint64_t length_of(const struct open_wait *wait)
{
	return wait->head.blocked_ns + wait->head.runq_ns +
	       wait->head.throttled_ns;
}

/* A wait that began lately is the likeliest to end soon. */
static int youngest_first(const void *a, const void *b)
{
	return compare_u64(length_of(a), length_of(b));
}

void open_waits_send(struct capture *capture)
{
	const size_t count = capture->open_waits.count;

	vec_sort(&capture->open_waits, youngest_first);
	for (size_t at = 0; at < count; at += BATCH)
		send_batch(capture, capture->open_waits.at + at,
			   count - at < BATCH ? count - at : BATCH);
	if (count && !capture->own_proc)
		capture_notice(
			capture,
			"Waits that had not ended have no stacks; mount this pid namespace's /proc.");
}
