# SPDX-License-Identifier: GPL-2.0-only
SUMMARY = "The kernel module of satacct"
require satacct.inc

inherit module

EXTRA_OEMAKE += "KDIR=${STAGING_KERNEL_DIR}"
MAKE_TARGETS = "module"
RPROVIDES:${PN} += "kernel-module-satacct"
