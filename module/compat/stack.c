// SPDX-License-Identifier: GPL-2.0-only
/* Taking stacks on each architecture and age of kernel. See stack.h. */
#include <linux/stacktrace.h>
#include <linux/version.h>

#include "stack.h"
#include "syscalls.h"

/*
 * Old x86 unwinders lose the interrupted instruction, and old entry code saves
 * only the registers that C code may clobber. The frame pointers make up for
 * both. No header shows either, so here the version has to tell.
 */
#if defined(CONFIG_X86) && defined(CONFIG_FRAME_POINTER) && \
	LINUX_VERSION_CODE < KERNEL_VERSION(4, 10, 0)
#define WALKS_FRAME_POINTERS
#endif
#define SAVES_ALL_REGISTERS (LINUX_VERSION_CODE >= KERNEL_VERSION(4, 16, 0))

#ifdef WALKS_FRAME_POINTERS
static bool on_task_stack(unsigned long address)
{
	return address - (unsigned long)task_stack_page(current) <=
		       THREAD_SIZE - 2 * sizeof(long) &&
	       IS_ALIGNED(address, sizeof(long));
}

/* Returns the first link that leaves the task's stack. `frames` may be NULL. */
static unsigned long walk_frames(unsigned long link, unsigned long *frames,
				 unsigned int *count, unsigned int most)
{
	while (on_task_stack(link)) {
		const unsigned long *frame = (const unsigned long *)link;

		if (frames && *count < most)
			frames[(*count)++] = frame[1];
		if (on_task_stack(frame[0]) && frame[0] <= link)
			break;
		link = frame[0];
	}
	return link;
}
#endif

static unsigned int stack_from_here(unsigned long *frames, unsigned int most)
{
#if !SA_HAS_KERNEL_STACKS
	return 0;
#elif defined(HAVE_STACK_TRACE_SAVE)
	return stack_trace_save(frames, most, 0);
#else
	struct stack_trace trace = { .entries = frames,
				     .max_entries = most,
				     .skip = 1 };

	save_stack_trace(&trace);
	if (trace.nr_entries && frames[trace.nr_entries - 1] == ULONG_MAX)
		trace.nr_entries--;
	return trace.nr_entries;
#endif
}

unsigned int sa_kernel_stack(struct pt_regs *interrupted, unsigned long *frames,
			     unsigned int most, bool *whole)
{
	unsigned int count, first;

#ifdef WALKS_FRAME_POINTERS
	if (interrupted) {
		count = 1;
		frames[0] = instruction_pointer(interrupted);
		*whole = on_task_stack(interrupted->bp);
		walk_frames(interrupted->bp, frames, &count, most);
		return count;
	}
#endif
	count = stack_from_here(frames, most);
	*whole = count < most;
	if (!interrupted)
		return count;
	/* The frames before it are the interrupt's. Bit 0 may say "Thumb". */
	for (first = 0; first < count; first++) {
		if ((frames[first] | 1) !=
		    (instruction_pointer(interrupted) | 1))
			continue;
		memmove(frames, frames + first,
			(count - first) * sizeof(*frames));
		return count - first;
	}
	frames[0] = instruction_pointer(interrupted);
	*whole = false;
	return 1;
}

static inline void set_values(struct satacct_registers *registers,
			      const unsigned long *values, unsigned int count,
			      u64 mask)
{
	unsigned int i;

	for (i = 0; i < count; i++)
		registers->value[i] = values[i] & mask;
	registers->known = (1ULL << count) - 1;
}

#if defined(CONFIG_X86)
#define X86_64_BP 6
#define X86_64_SP 7
#define I386_SP 4
#define I386_BP 5

static void set_i386(struct satacct_registers *registers,
		     const struct pt_regs *r)
{
	const unsigned long values[] = { r->ax, r->cx, r->dx, r->bx,
					 r->sp, r->bp, r->si, r->di };

	set_values(registers, values, ARRAY_SIZE(values), 0xffffffff);
	registers->pc = (u32)r->ip;
	registers->sp = (u32)r->sp;
}

#ifdef CONFIG_X86_64
static void set_x86_64(struct satacct_registers *registers,
		       const struct pt_regs *r)
{
	const unsigned long values[] = { r->ax,	 r->dx,	 r->cx,	 r->bx,
					 r->si,	 r->di,	 r->bp,	 r->sp,
					 r->r8,	 r->r9,	 r->r10, r->r11,
					 r->r12, r->r13, r->r14, r->r15 };

	set_values(registers, values, ARRAY_SIZE(values), ~0ULL);
	registers->pc = r->ip;
	registers->sp = r->sp;
}

/* What was not saved is stale kernel data, and goes to nobody. */
static void keep_only_saved(struct satacct_registers *registers,
			    struct pt_regs *interrupted, unsigned int sp,
			    unsigned int bp)
{
	memset(registers->value, 0, sizeof(registers->value));
	registers->value[sp] = registers->sp;
	registers->known = registers->sp ? BIT(sp) : 0;
#ifdef WALKS_FRAME_POINTERS
	if (interrupted) {
		const unsigned long link =
			user_mode(interrupted) ?
				interrupted->bp :
				walk_frames(interrupted->bp, NULL, NULL, 0);

		if (link < TASK_SIZE_MAX) {
			registers->value[bp] = link;
			registers->known |= BIT(bp);
		}
	}
#endif
}
#endif

enum satacct_abi sa_user_registers(struct task_struct *task,
				   struct pt_regs *interrupted, bool switched,
				   struct satacct_registers *registers)
{
	struct pt_regs *saved = task_pt_regs(task);
#ifdef CONFIG_X86_64
	const bool in_user = interrupted && user_mode(interrupted);
	const bool in_call = !in_user && sa_call_number(task) >= 0;

	if (in_user)
		saved = interrupted;
	if (in_call ? sa_in_compat_call(task) : !user_64bit_mode(saved)) {
		set_i386(registers, saved);
		if (!SAVES_ALL_REGISTERS)
			keep_only_saved(registers, in_user ? saved : NULL,
					I386_SP, I386_BP);
		return SATACCT_ABI_I386;
	}
	set_x86_64(registers, saved);
#ifdef HAVE_THREAD_USERSP
	/* A call keeps it in a private place, until the thread leaves the CPU. */
	if (in_call)
		registers->sp = switched ? task->thread.usersp : 0;
#endif
	if (!SAVES_ALL_REGISTERS)
		keep_only_saved(registers, interrupted, X86_64_SP, X86_64_BP);
	return SATACCT_ABI_X86_64;
#else
	set_i386(registers, saved);
	return SATACCT_ABI_I386;
#endif
}
#elif defined(CONFIG_ARM64)
enum satacct_abi sa_user_registers(struct task_struct *task,
				   struct pt_regs *interrupted, bool switched,
				   struct satacct_registers *registers)
{
	const struct pt_regs *saved = task_pt_regs(task);
	const unsigned long *values = (const unsigned long *)saved->regs;

	if (compat_user_mode(saved)) {
		set_values(registers, values, 15, 0xffffffff);
		registers->pc = (u32)saved->pc | !!compat_thumb_mode(saved);
		registers->sp = registers->value[13];
		return SATACCT_ABI_ARM;
	}
	set_values(registers, values, 31, ~0ULL);
	registers->pc = saved->pc;
	registers->sp = saved->sp;
	registers->value[31] = saved->sp;
	registers->known |= 1ULL << 31;
	return SATACCT_ABI_ARM64;
}
#elif defined(CONFIG_ARM)
enum satacct_abi sa_user_registers(struct task_struct *task,
				   struct pt_regs *interrupted, bool switched,
				   struct satacct_registers *registers)
{
	const struct pt_regs *saved = task_pt_regs(task);

	set_values(registers, saved->uregs, 15, 0xffffffff);
	registers->pc = saved->ARM_pc | !!thumb_mode(saved);
	registers->sp = saved->ARM_sp;
	return SATACCT_ABI_ARM;
}
#else
enum satacct_abi sa_user_registers(struct task_struct *task,
				   struct pt_regs *interrupted, bool switched,
				   struct satacct_registers *registers)
{
	return SATACCT_ABI_NONE;
}
#endif

bool sa_copy_user_nofault(void *to, unsigned long from, u32 bytes)
{
	const void __user *source = (const void __user *)from;
	unsigned long left;

	if (from >= TASK_SIZE || bytes > TASK_SIZE - from)
		return false;
	pagefault_disable();
#ifdef HAVE_RAW_COPY_FROM_USER
	/* The checked copies take a lock to vet a destination in vmalloc space. */
	left = raw_copy_from_user(to, source, bytes);
#else
	left = __copy_from_user_inatomic(to, source, bytes);
#endif
	pagefault_enable();
	return !left;
}
