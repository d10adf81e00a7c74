# SPDX-License-Identifier: GPL-2.0-only
SUMMARY = "Shows where a machine's time went and what it queues for"
require satacct.inc

DEPENDS = "json-c libnl"
RRECOMMENDS:${PN} = "kernel-module-satacct"

inherit bash-completion pkgconfig

PACKAGECONFIG ??= "kmod"
PACKAGECONFIG[kmod] = ",WITHOUT+=kmod,kmod"
EXTRA_OEMAKE = "PREFIX=${prefix} ${PACKAGECONFIG_CONFARGS}"
CLEANBROKEN = "1"

do_compile() {
    oe_runmake tool
}

do_install() {
    oe_runmake install-tool DESTDIR=${D}
}
