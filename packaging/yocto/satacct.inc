# SPDX-License-Identifier: GPL-2.0-only
# Put the tarball from "make dist" in files/, beside the recipes.
LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://LICENSE;md5=b234ee4d69f5fce4486a80fdaf4a4263"

PV = "0.1.0"
SRC_URI = "file://satacct-${PV}.tar.gz"
S = "${@d.getVar('UNPACKDIR') or d.getVar('WORKDIR')}/satacct-${PV}"
