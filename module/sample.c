// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples are few, so each can afford a copy of the user stack, from which the
 * tool unwinds programs that have no frame pointers. Pages that are not present
 * are never faulted in. The last eighth of a buffer is kept for samples without
 * stacks, so that time which is lost is still known to be a certain thread's.
 */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "compat/stack.h"
#include "compat/task.h"
#include "memory.h"
#include "pace.h"
#include "process.h"
#include "sample.h"
#include "worker.h"

u32 sa_sample_largest(const struct satacct_capture *asked)
{
	u32 bytes = sizeof(struct satacct_sample);

	if (asked->flags & SATACCT_CAPTURE_KERNEL)
		bytes += SATACCT_KERNEL_FRAMES * sizeof(u64);
	if (asked->flags & SATACCT_CAPTURE_USER)
		bytes += sizeof(struct satacct_registers) +
			 asked->user_stack_bytes;
	return bytes;
}

void sa_sample_begin(struct satacct_sample *sample,
		     const struct sa_capture *capture,
		     enum satacct_sample_kind kind,
		     const struct sa_thread *thread,
		     const struct task_struct *task, u64 now)
{
	struct pid_namespace *readers = ns_of_pid(capture->reader);

	memset(sample, 0, sizeof(*sample));
	sample->header.type = SATACCT_SAMPLE;
	sample->header.size = sizeof(*sample);
	sample->parts_at = sizeof(*sample);
	sample->kind = kind;
	sample->time_ns = sa_since_load(now);
	if (task) {
		sample->cpu = task_cpu(task);
		memcpy(sample->comm, task->comm, sizeof(sample->comm) - 1);
	}
	if (!thread)
		return;
	sample->thread_id = thread->id;
	sample->cgroup_id = READ_ONCE(thread->group)->id;
	sample->pid = pid_nr_ns(thread->tgid, readers);
	sample->tid = task->pid == task->tgid ? sample->pid :
						pid_nr_ns(thread->tid, readers);
}

void sa_sample_set_wait(struct satacct_sample *sample,
			const struct sa_wait *wait)
{
	sample->state = wait->blocked_ns ? wait->cause : SATACCT_RUNQ;
	sample->blocked_ns = wait->blocked_ns;
	sample->runq_ns = wait->runq_ns;
	sample->throttled_ns = wait->throttled_ns;
}

static void *end_of(struct satacct_sample *sample)
{
	return (u8 *)sample + sample->header.size;
}

static void add_kernel_frames(struct sa_capture_cpu *cpu,
			      struct satacct_sample *sample,
			      struct sa_vantage from)
{
	unsigned int first = 0, i;
	u64 *frames = end_of(sample);
	bool whole;
	const unsigned int count =
		sa_kernel_stack(from, cpu->frames, SA_RAW_FRAMES, &whole);

	/* The interrupt came late, and the thread is back in user mode. */
	if (from.in_irq_work && !count)
		sample->flags |= SATACCT_SAMPLE_LOST;
	if (!(cpu->capture->asked.flags & SATACCT_CAPTURE_KERNEL))
		return;
	while (first < count &&
	       within_module_core(cpu->frames[first], THIS_MODULE))
		first++;
	sample->kernel_depth = min(count - first, (u32)SATACCT_KERNEL_FRAMES);
	if (!whole || first + sample->kernel_depth < count)
		sample->flags |= SATACCT_SAMPLE_KERNEL_CUT;
	for (i = 0; i < sample->kernel_depth; i++)
		frames[i] = cpu->frames[first + i];
	sample->header.size += sample->kernel_depth * sizeof(u64);
}

/* In exec and exit, the saved registers are not of the memory that is there. */
static bool has_user_part(const struct task_struct *task)
{
	return !(task->flags & (SA_KERNEL_THREAD_FLAGS | PF_EXITING)) &&
	       task->mm && !task->in_execve;
}

/* An untouched buffer leaves a hole in a stack, which reads as zeros. */
static void add_user_memory(struct satacct_sample *sample, unsigned long sp,
			    u32 most)
{
	const unsigned long top = current->mm->start_stack + sizeof(u64);
	u8 *copy = end_of(sample);
	bool reaches_top = false;
	u32 done, piece;

	if (sp < top && top - sp <= most) {
		most = top - sp;
		reaches_top = true;
	}
	for (done = 0; sp && done < most; done += piece) {
		piece = min_t(u32, most - done,
			      PAGE_SIZE - offset_in_page(sp + done));
		if (sa_copy_user_nofault(copy + done, sp + done, piece))
			sample->user_bytes = done + piece;
		else
			memset(copy + done, 0, piece);
	}
	if (sample->user_bytes == most && !reaches_top)
		sample->flags |= SATACCT_SAMPLE_USER_CUT;
	memset(copy + sample->user_bytes, 0, -sample->user_bytes % 8);
	sample->header.size += ALIGN(sample->user_bytes, 8);
}

static void add_user_part(struct sa_capture *capture,
			  struct satacct_sample *sample,
			  struct pt_regs *interrupted)
{
	struct satacct_registers *registers = end_of(sample);

	memset(registers, 0, sizeof(*registers));
	sample->abi = sa_user_registers(current, interrupted,
					sample->kind == SATACCT_SAMPLE_WAIT,
					registers);
	sample->header.size += sizeof(*registers);
	sample->space_id = sa_space_id(capture->spaces, current, sample->pid);
	add_user_memory(sample, registers->sp, capture->asked.user_stack_bytes);
}

static void commit(struct sa_capture_cpu *cpu,
		   const struct satacct_record_header *record)
{
	struct sa_capture *capture = cpu->capture;

	sa_ring_commit(&cpu->ring, record);
	if (sa_capture_cpu_readable(cpu) || sa_spaces_waiting(capture->spaces))
		irq_work_queue(&sa_doorbells[capture->slot].work);
}

static void count_as_lost(struct sa_capture *capture,
			  const struct satacct_sample *sample)
{
	enum satacct_state queued = SATACCT_RUN;

	if (sample->kind != SATACCT_SAMPLE_ON_CPU)
		queued = sample->throttled_ns > sample->runq_ns ?
				 SATACCT_THROTTLED :
				 SATACCT_RUNQ;
	atomic64_inc(&capture->lost_samples);
	atomic64_add(sample->blocked_weight_ns,
		     &capture->lost_ns[sample->state]);
	atomic64_add(sample->queued_weight_ns, &capture->lost_ns[queued]);
}

void sa_sample_write(struct sa_capture_cpu *cpu,
		     const struct satacct_sample *header,
		     struct sa_vantage from)
{
	const u8 no_thread = SATACCT_SAMPLE_HARDIRQ | SATACCT_SAMPLE_SOFTIRQ;
	struct satacct_sample *sample =
		sa_ring_reserve(&cpu->ring, sizeof(*sample));
	struct sa_capture *capture = cpu->capture;

	if (!sample) {
		count_as_lost(capture, header);
		return;
	}
	*sample = *header;
	if (!sa_ring_reserve(&cpu->ring,
			     capture->largest_record + cpu->ring.size / 8))
		sample->flags |= SATACCT_SAMPLE_LOST;
	if (!(sample->flags & SATACCT_SAMPLE_LOST) && SA_HAS_KERNEL_STACKS &&
	    (capture->asked.flags & SATACCT_CAPTURE_KERNEL || from.in_irq_work))
		add_kernel_frames(cpu, sample, from);
	if (!(sample->flags & (SATACCT_SAMPLE_LOST | no_thread)) &&
	    capture->asked.flags & SATACCT_CAPTURE_USER &&
	    has_user_part(current))
		add_user_part(capture, sample, from.interrupted);
	commit(cpu, &sample->header);
}

void sa_record_write(struct sa_capture_cpu *cpu,
		     const struct satacct_record_header *record)
{
	void *room = sa_ring_reserve(&cpu->ring, record->size);

	if (room)
		commit(cpu, memcpy(room, record, record->size));
	else
		atomic64_inc(&cpu->capture->lost_samples);
}

/* Inside RCU. */
static void add_open_registers(struct sa_capture *capture,
			       struct sa_open_wait *open,
			       struct task_struct *task)
{
	task_lock(task);
	/* While it has its files, it has the stack that its registers are on. */
	if (task->files && has_user_part(task)) {
		open->sample.abi =
			sa_user_registers(task, NULL, true, &open->registers);
		open->sample.header.size += sizeof(open->registers);
		open->sample.space_id =
			sa_space_id(capture->spaces, task, open->sample.pid);
	}
	task_unlock(task);
}

static u64 open_weight(const struct sa_capture *capture, u64 length)
{
	return sa_length_wanted(capture, length) ? length : 0;
}

static bool describe_open_wait(struct sa_capture *capture,
			       struct sa_thread *thread,
			       struct sa_open_wait *open)
{
	struct task_struct *task = sa_thread_task(thread);
	struct satacct_sample *sample = &open->sample;
	struct sa_wait wait;

	if (!task ||
	    !sa_ledger_read_wait(&thread->ledger, capture->stopped_at, &wait))
		return false;
	sa_sample_begin(sample, capture, SATACCT_SAMPLE_OPEN_WAIT, thread, task,
			capture->stopped_at);
	sa_sample_set_wait(sample, &wait);
	if (capture->asked.states & BIT(wait.cause))
		sample->blocked_weight_ns =
			open_weight(capture, wait.blocked_ns);
	sample->queued_weight_ns = open_weight(
		capture, sa_wait_queued_ns(&wait, capture->asked.states));
	if (!sample->blocked_weight_ns && !sample->queued_weight_ns)
		return false;
	if (capture->asked.flags & SATACCT_CAPTURE_USER)
		add_open_registers(capture, open, task);
	return true;
}

static void gather_open_wait(struct sa_thread *thread, void *data)
{
	struct sa_capture *capture = data;
	struct sa_open_wait *open;
	bool wanted;

	if (!sa_capture_watches(capture, thread))
		return;
	/* The reader's own memory, as a snapshot is. */
	open = sa_alloc_for_reader(sizeof(*open));
	if (!open) {
		atomic64_inc(&capture->lost_samples);
		return;
	}
	sa_spaces_make_room(capture->spaces);
	rcu_read_lock();
	wanted = describe_open_wait(capture, thread, open);
	rcu_read_unlock();
	if (wanted)
		list_add_tail(&open->node, &capture->open_waits);
	else
		kfree(open);
}

void sa_open_waits_gather(struct sa_capture *capture)
{
	mutex_lock(&sa_books_lock);
	sa_processes_adopt();
	sa_processes_each_live_thread(gather_open_wait, capture);
	mutex_unlock(&sa_books_lock);
}

void sa_open_waits_free(struct sa_capture *capture)
{
	struct sa_open_wait *open, *next;

	list_for_each_entry_safe(open, next, &capture->open_waits, node)
		kfree(open);
}
