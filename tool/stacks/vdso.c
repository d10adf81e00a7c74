// SPDX-License-Identifier: GPL-2.0-only
/* Copies the vDSO, which is in no file. The kernel has one for each width. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "stacks/image.h"

static bool copy_from(const char *process, uint64_t start, size_t size,
		      uint8_t *image)
{
	char path[32];
	bool copied;
	int fd;

	snprintf(path, sizeof(path), "/proc/%s/mem", process);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	copied = pread(fd, image, size, (off_t)start) == (ssize_t)size &&
		 !memcmp(image, ELFMAG, SELFMAG);
	close(fd);
	return copied;
}

size_t vdso_copy(struct vdso_copier *copier, uint32_t pid, uint64_t start,
		 uint64_t end)
{
	bool wide = end > UINT32_MAX;
	size_t size = end - start;
	char process[16];

	if (copier->copied[wide] || size < SELFMAG || size > VDSO_MAX)
		return 0;
	snprintf(process, sizeof(process), "%u", pid);
	/* The process may have exited. Ours has not, and may have the same. */
	copier->copied[wide] = (wide == (sizeof(void *) == 8) &&
				copy_from("self", getauxval(AT_SYSINFO_EHDR),
					  size, copier->image)) ||
			       copy_from(process, start, size, copier->image);
	return copier->copied[wide] ? size : 0;
}
