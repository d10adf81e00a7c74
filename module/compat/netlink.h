/* SPDX-License-Identifier: GPL-2.0-only */
/* Registering a generic netlink family that checks its own attributes. */
#ifndef SATACCT_COMPAT_NETLINK_H
#define SATACCT_COMPAT_NETLINK_H

#include <net/genetlink.h>

static inline int sa_genl_register(struct genl_family *family,
				   struct genl_ops *op)
{
#ifdef HAVE_GENL_VALIDATE
	op->validate = GENL_DONT_VALIDATE_STRICT | GENL_DONT_VALIDATE_DUMP;
#endif
#ifdef HAVE_GENL_RESERVED_OPS
	family->resv_start_op = op->cmd + 1;
#endif
#ifdef HAVE_GENL_FAMILY_OPS
	family->module = THIS_MODULE;
	family->ops = op;
	family->n_ops = 1;
	return genl_register_family(family);
#else
	return genl_register_family_with_ops(family, op, 1);
#endif
}

#endif
