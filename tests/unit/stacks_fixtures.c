// SPDX-License-Identifier: GPL-2.0-only
/* Samples the test's own stack, and lists its memory, as the module would. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "stacks.h"

struct user_stack own_sample;

#ifdef __x86_64__
void sample_context(const ucontext_t *context)
{
	static const int by_dwarf_number[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
		REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
		REG_R12, REG_R13, REG_R14, REG_R15
	};
	static uint8_t memory[SATACCT_USER_STACK_MAX];
	const greg_t *saved = context->uc_mcontext.gregs;
	struct iovec to = { memory, sizeof(memory) }, from = to;

	own_sample = (struct user_stack){ .space_id = OWN_SPACE,
					  .abi = SATACCT_ABI_X86_64,
					  .registers = { .pc = saved[REG_RIP],
							 .sp = saved[REG_RSP],
							 .known = 0xffff },
					  .memory = memory };
	for (size_t i = 0; i < ARRAY_SIZE(by_dwarf_number); i++)
		own_sample.registers.value[i] = saved[by_dwarf_number[i]];
	/* This stops at the end of the stack's memory. */
	memcpy(&from.iov_base, &saved[REG_RSP], sizeof(from.iov_base));
	own_sample.size = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
}

OWN_FRAME void sample_here(void)
{
	static ucontext_t context;

	getcontext(&context);
	sample_context(&context);
	KEEP_FRAME();
}
#endif

struct mapping *own_mappings(bool live, size_t *count)
{
	VEC(struct mapping) found = { 0 };
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[1024];

	while (fgets(line, sizeof(line), maps)) {
		struct mapping mapping = { .fd = -1 };
		char modes[5], path[512] = "";

		sscanf(line,
		       "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %511s",
		       &mapping.start, &mapping.end, modes, &mapping.offset,
		       path);
		if (modes[2] != 'x')
			continue;
		if (*path)
			mapping.file.path = arena_strdup(&test_arena, path);
		if (*path == '/') {
			mapping.fd = open(path, O_PATH);
			file_identify(&mapping.file, mapping.fd);
		}
		if (!live && mapping.fd >= 0) {
			close(mapping.fd);
			mapping.fd = -1;
		}
		*vec_push(&test_arena, &found) = mapping;
	}
	fclose(maps);
	*count = found.count;
	return found.at;
}

struct namer *own_namer(void)
{
	struct namer *namer = namer_create(&(struct namer_options){ 0 });
	struct vdso_copier copier = { 0 };
	size_t count;
	struct mapping *mappings = own_mappings(true, &count);

	for (const struct mapping *each = mappings; each < mappings + count;
	     each++)
		if (each->file.path && !strcmp(each->file.path, VDSO_PATH))
			namer_add_vdso(namer, copier.image,
				       vdso_copy(&copier, getpid(), each->start,
						 each->end));
	namer_add_space(namer, OWN_SPACE, OWN_PID, mappings, count);
	return namer;
}

const char *folded(struct namer *namer, const struct user_stack *stack)
{
	uint32_t places[128];
	bool whole;
	size_t count =
		namer_unwind(namer, stack, places, ARRAY_SIZE(places), &whole);
	const char *text = whole ? "whole;" : "cut;";

	while (count--)
		text = arena_printf(&test_arena, "%s%s;", text,
				    namer_name(namer, places[count]));
	return text;
}

const char *notices_of(const struct namer *namer)
{
	const char *text = "", *each;

	for (size_t i = 0; (each = namer_notice(namer, i)); i++)
		text = arena_printf(&test_arena, "%s%s\n", text, each);
	return text;
}

void shell(const char *format, ...)
{
	const char *command;
	va_list args;

	va_start(args, format);
	command = arena_vprintf(&test_arena, format, args);
	va_end(args);
	ck_assert_msg(!system(command), "failed: %s", command);
}

static char scratch[] = "/tmp/satacct-names-XXXXXX";

static void remove_scratch(void)
{
	shell("rm -r %s", scratch);
}

const char *enter_scratch(void)
{
	ck_assert(mkdtemp(scratch) && !chdir(scratch));
	atexit(remove_scratch);
	return scratch;
}
