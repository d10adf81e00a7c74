# SPDX-License-Identifier: GPL-2.0-only
# `make` builds satacct.ko for the running kernel (or KDIR's) and build/satacct.

SATACCT_VERSION := $(shell sed -n 's/^SATACCT_VERSION := //p' Kbuild)
KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD ?= build
PREFIX ?= /usr/local

.PHONY: all module install clean
all: module tool

include tool/tool.mk
include tests/tests.mk

module:
	@test -f '$(KDIR)/Makefile' || { echo 'No kernel headers in $(KDIR):' \
		'install them (linux-headers-$$(uname -r)), or set KDIR.' >&2; false; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

install: all
	install -D $(BUILD)/satacct $(DESTDIR)$(PREFIX)/bin/satacct
	install -D -m 644 docs/satacct.8 $(DESTDIR)$(PREFIX)/share/man/man8/satacct.8
	$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_PATH=$(DESTDIR) modules_install

clean:
	rm -rf $(BUILD)
	test ! -f '$(KDIR)/Makefile' || $(MAKE) -C $(KDIR) M=$(CURDIR) clean
