// SPDX-License-Identifier: GPL-2.0-only
/* Just enough of dmsetup for a device with one target. */
#include <err.h>
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "work.h"

struct request {
	struct dm_ioctl header;
	struct dm_target_spec target;
	char parameters[256];
};

/* The table is SECTORS, TARGET and PARAMETERS, or NULL. */
static void send_request(unsigned long command, const char *name,
			 uint32_t flags, char *const *table)
{
	int control = (int)MUST(open("/dev/mapper/control", O_RDWR));
	struct request request = {
		.header.version = { DM_VERSION_MAJOR },
		.header.data_size = sizeof(request),
		.header.data_start = sizeof(request.header),
		.header.flags = flags,
	};

	snprintf(request.header.name, sizeof(request.header.name), "%s", name);
	if (table) {
		request.header.target_count = 1;
		request.target.length = number(table[0]);
		snprintf(request.target.target_type,
			 sizeof(request.target.target_type), "%s", table[1]);
		snprintf(request.parameters, sizeof(request.parameters), "%s",
			 table[2]);
	}
	MUST(ioctl(control, command, &request));
	close(control);
}

void dm_main(int argc, char **argv)
{
	const char *verb = argv[1], *name = argv[2];

	if (!strcmp(verb, "create") && argc == 6) {
		send_request(DM_DEV_CREATE, name, 0, NULL);
		send_request(DM_TABLE_LOAD, name, 0, argv + 3);
		send_request(DM_DEV_SUSPEND, name, 0, NULL);
	} else if (!strcmp(verb, "suspend")) {
		send_request(DM_DEV_SUSPEND, name, DM_SUSPEND_FLAG, NULL);
	} else if (!strcmp(verb, "resume")) {
		send_request(DM_DEV_SUSPEND, name, 0, NULL);
	} else if (!strcmp(verb, "remove")) {
		send_request(DM_DEV_REMOVE, name, 0, NULL);
	} else {
		errx(2, "cannot %s a mapped device like that", verb);
	}
}
