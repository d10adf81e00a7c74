// SPDX-License-Identifier: GPL-2.0-only
/* Asks the module for a dump, and joins the attributes of the replies. */
#include "source/genl.h"

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>

#include "satacct/netlink.h"

/* The kernel fills a dump's messages up to the reader's buffer, or 32 KiB. */
#define RECEIVE_BYTES 65536

struct dump {
	struct stream *stream;
	int failure;
};

static int on_reply(struct nl_msg *message, void *context)
{
	const struct genlmsghdr *header = genlmsg_hdr(nlmsg_hdr(message));
	struct stream *stream = ((struct dump *)context)->stream;
	int length = genlmsg_attrlen(header, 0);

	if (length <= 0)
		return NL_OK;
	if (stream->size + (size_t)length > stream->capacity) {
		stream->capacity = 2 * (stream->size + (size_t)length);
		stream->bytes =
			need_memory(realloc(stream->bytes, stream->capacity));
	}
	memcpy(stream->bytes + stream->size, genlmsg_attrdata(header, 0),
	       (size_t)length);
	stream->size += (size_t)length;
	return NL_OK;
}

/* A dump that fails after it has begun says so in its last message. */
static int on_done(struct nl_msg *message, void *context)
{
	const struct nlmsghdr *header = nlmsg_hdr(message);

	if (nlmsg_datalen(header) >= (int)sizeof(int))
		((struct dump *)context)->failure = -*(int *)nlmsg_data(header);
	return NL_STOP;
}

static int on_error(struct sockaddr_nl *from, struct nlmsgerr *reply,
		    void *context)
{
	(void)from;
	((struct dump *)context)->failure = -reply->error;
	return NL_STOP;
}

static int request_dump(struct nl_sock *socket, int family, uint32_t parts,
			uint64_t exited_since_ns)
{
	struct nl_msg *request = need_memory(nlmsg_alloc());
	int sent;

	need_memory(genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0,
				NLM_F_DUMP, SATACCT_CMD_SNAPSHOT,
				SATACCT_FAMILY_VERSION));
	nla_put_u32(request, SATACCT_REQ_PARTS, parts);
	nla_put_u64(request, SATACCT_REQ_EXITED_SINCE_NS, exited_since_ns);
	sent = nl_send_auto(socket, request);
	nlmsg_free(request);
	return sent;
}

int genl_fetch(uint32_t parts, uint64_t exited_since_ns, struct stream *stream)
{
	struct nl_sock *socket = need_memory(nl_socket_alloc());
	struct dump dump = { .stream = stream };
	int family = -1;

	/* The family's number changes when the module is loaded again. */
	if (!genl_connect(socket))
		family = genl_ctrl_resolve(socket, SATACCT_FAMILY);
	if (family < 0) {
		nl_socket_free(socket);
		return ENOENT;
	}

	nl_socket_set_msg_buf_size(socket, RECEIVE_BYTES);
	nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, on_reply, &dump);
	nl_socket_modify_cb(socket, NL_CB_FINISH, NL_CB_CUSTOM, on_done, &dump);
	nl_socket_modify_err_cb(socket, NL_CB_CUSTOM, on_error, &dump);
	if ((request_dump(socket, family, parts, exited_since_ns) < 0 ||
	     nl_recvmsgs_default(socket) < 0) &&
	    !dump.failure)
		dump.failure = EIO;
	nl_socket_free(socket);
	return dump.failure;
}
