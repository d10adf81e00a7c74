// SPDX-License-Identifier: GPL-2.0-only
/* Callers of the module that are clumsy, impatient or not entitled. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/capability.h>
#include <linux/genetlink.h>

#include "../../../include/satacct/capture.h"
#include "../../../include/satacct/netlink.h"
#include "work.h"

#define INHERITED_DEVICE 9

struct request {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	struct nlattr option;
	unsigned char value[64];
};

static union {
	struct nlmsghdr header;
	char bytes[65536];
} reply;

static int open_netlink(void)
{
	return (int)MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC));
}

static struct request request_with(int family, int type, size_t length)
{
	return (struct request){
		.header = { (__u32)(offsetof(struct request, value) + length),
			    (__u16)family, NLM_F_REQUEST | NLM_F_DUMP, 0, 0 },
		.generic = { SATACCT_CMD_SNAPSHOT, SATACCT_FAMILY_VERSION, 0 },
		.option = { (__u16)(NLA_HDRLEN + length), (__u16)type },
	};
}

static void ask(int fd, const struct request *request)
{
	MUST(send(fd, request, request->header.nlmsg_len, 0));
}

static int find_family(void)
{
	struct request request = request_with(
		GENL_ID_CTRL, CTRL_ATTR_FAMILY_NAME, sizeof(SATACCT_FAMILY));
	const int fd = open_netlink();
	const char *at = reply.bytes + NLMSG_LENGTH(GENL_HDRLEN), *end;

	request.header.nlmsg_flags = NLM_F_REQUEST;
	request.generic.cmd = CTRL_CMD_GETFAMILY;
	memcpy(request.value, SATACCT_FAMILY, sizeof(SATACCT_FAMILY));
	ask(fd, &request);
	end = reply.bytes + MUST(recv(fd, &reply, sizeof(reply), 0));
	close(fd);
	while (reply.header.nlmsg_type != NLMSG_ERROR && at < end) {
		const struct nlattr *attribute = (const void *)at;

		if (attribute->nla_type == CTRL_ATTR_FAMILY_ID)
			return *(const __u16 *)(attribute + 1);
		at += NLA_ALIGN(attribute->nla_len);
	}
	errx(1, "there is no family " SATACCT_FAMILY);
}

/* Reads to the end of an answer, and gives its error number. */
static int outcome(int fd)
{
	for (;;) {
		long left = MUST(recv(fd, &reply, sizeof(reply), 0));

		for (const struct nlmsghdr *message = &reply.header;
		     NLMSG_OK(message, left);
		     message = NLMSG_NEXT(message, left))
			if (message->nlmsg_type == NLMSG_ERROR ||
			    message->nlmsg_type == NLMSG_DONE)
				return -*(const int *)NLMSG_DATA(message);
	}
}

static size_t below(size_t limit)
{
	return (size_t)random() % limit;
}

static struct request malformed(int family)
{
	const int type = SATACCT_REQ_PARTS + (int)below(2);
	const size_t right = type == SATACCT_REQ_PARTS ? 4 : 8;
	struct request request = request_with(family, type, right);

	switch (below(6)) {
	case 0:
		request.generic.cmd = (__u8)(2 + below(254));
		break;
	case 1:
		request.header.nlmsg_flags = NLM_F_REQUEST;
		break;
	case 2:
		request.header.nlmsg_len = NLMSG_LENGTH(below(GENL_HDRLEN));
		break;
	case 3:
		request.option.nla_len += 1 + below(60000);
		break;
	case 4:
		request.option.nla_len = (__u16)below(NLA_HDRLEN);
		break;
	default:
		request = request_with(family, type,
				       (right + 1 + below(63)) % 64);
	}
	for (size_t i = 0; i < sizeof(request.value); i++)
		request.value[i] = (unsigned char)random();
	return request;
}

/* Asks for everything, and then stops listening in one way or another. */
static void hang_up(int family)
{
	struct request request = request_with(family, SATACCT_REQ_PARTS, 4);
	const size_t way = below(3), delay_us = below(20000);
	const pid_t child = (pid_t)MUST(fork());

	memset(request.value, 0xff, 4);
	if (!child) {
		const int fd = open_netlink();

		ask(fd, &request);
		if (way == 0)
			ask(fd, &request);
		if (way == 1)
			MUST(recv(fd, &reply, 1, 0));
		while (way == 2 && !outcome(fd))
			ask(fd, &request);
		_exit(0);
	}
	usleep((useconds_t)delay_us);
	if (way == 2)
		kill(child, SIGKILL);
	MUST(waitpid(child, NULL, 0));
}

void requests_main(int argc, char **argv)
{
	const int family = find_family();
	long refused = 0;

	srandom((unsigned int)number(argv[1]));
	for (long left = number(argv[argc - 1]); left > 0; left--) {
		const struct request request = malformed(family);
		const int fd = open_netlink();

		ask(fd, &request);
		refused += outcome(fd) > 0;
		close(fd);
		if (left % 10 == 0)
			hang_up(family);
	}
	printf("%ld\n", refused);
}

static int error_of(int result)
{
	return result < 0 ? errno : 0;
}

/* Tries each entrance, keeps what opens, and prints the error numbers. */
static void step_knock(const char *file)
{
	const struct request request =
		request_with(find_family(), SATACCT_REQ_EXITED_SINCE_NS, 8);
	const int fd = open_netlink();
	int netlink, debugfs, device, inherited;

	ask(fd, &request);
	netlink = outcome(fd);
	debugfs =
		error_of(open("/sys/kernel/debug/satacct/snapshot", O_RDONLY));
	device = error_of(open("/dev/" SATACCT_DEVICE, O_RDONLY));
	inherited = error_of(ioctl(INHERITED_DEVICE, SATACCT_IOC_STOP, &reply));
	dprintf((int)number(file), "[%d, %d, %d, %d]\n", netlink, debugfs,
		device, inherited);
}

static void step_become(const char *who)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3,
						   0 };
	struct __user_cap_data_struct sets[2] = { { 1U << CAP_NET_ADMIN,
						    1U << CAP_NET_ADMIN, 0 } };

	if (!strcmp(who, "nobody"))
		MUST(setresuid(65534, 65534, 65534));
	else if (!strcmp(who, "contained"))
		MUST(unshare(CLONE_NEWUSER | CLONE_NEWNET));
	else if (!strcmp(who, "net_admin"))
		MUST(syscall(SYS_capset, &header, sets));
	else if (strcmp(who, "root") != 0)
		errx(2, "cannot become %s", who);
}

const struct step_kind caller_steps[] = {
	{ "knock", step_knock },
	{ "become", step_become },
	{ 0 },
};
