# SPDX-License-Identifier: GPL-2.0-only
# `make` builds satacct.ko for the running kernel (or KDIR's) and build/satacct.

VERSION := $(shell sed -n 's/^SATACCT_VERSION := //p' Kbuild)
KERNELRELEASE_DEFAULT := $(shell uname -r)
KDIR ?= /lib/modules/$(KERNELRELEASE_DEFAULT)/build
BUILD ?= build

.PHONY: all module clean
all: module tool

include tool/tool.mk
-include tests/tests.mk

module:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	rm -rf $(BUILD)
