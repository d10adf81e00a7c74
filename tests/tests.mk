# SPDX-License-Identifier: GPL-2.0-only
# make test, demo, bench and lint: see docs/testing.md.

TOOL_PACKAGES := gcc libc6-dev make pkg-config libnl-3-dev libnl-genl-3-dev \
	libkmod-dev libjson-c-dev
GUEST_PACKAGES := $(TOOL_PACKAGES) binutils busybox-static cpio \
	debian-archive-keyring kmod python3 qemu-system-x86 xz-utils
LINT_PACKAGES := $(GUEST_PACKAGES) check clang-format clang-tidy flake8 mypy \
	shellcheck

PYTHON := PYTHONPATH=tests python3 -B
SHELL_SCRIPTS := .ci/run tests/vm/run $(wildcard scripts/* tests/vm/guest/* \
	tests/*.sh module/compat/*.sh)

# For the module, KDIR alone names headers. With an image, it names a guest.
ifneq ($(KERNEL_IMAGE)$(filter command line,$(origin KDIR)),)
GUEST_KERNELS = $(if $(KDIR),--kdir '$(KDIR)') \
	$(if $(KERNEL_IMAGE),--image '$(KERNEL_IMAGE)')
else
GUEST_KERNELS = --kernels '$(KERNELS)'
endif

.PHONY: test demo bench lint

# Each builds in a second make, which then finds the packages just installed.
test:
	@scripts/need-packages $(GUEST_PACKAGES) check
	@$(MAKE) -s tool unit-tests
	@tests/vm/run test $(GUEST_KERNELS) \
		$(if $(ONLY),$(ONLY),--unit-tests build/unit-tests)

demo:
	@scripts/need-packages $(GUEST_PACKAGES)
	@$(MAKE) -s tool
	@$(PYTHON) -m demo

bench:
	@scripts/need-packages $(GUEST_PACKAGES) $(if $(QUICK),,libbpf-tools)
	@$(MAKE) -s tool
	@$(PYTHON) -m bench $(if $(QUICK),--quick) $(KERNELS)

lint:
	@scripts/need-packages $(LINT_PACKAGES)
	find include module tests tool -name '*.[ch]' ! -name '*.mod.c' \
		-exec clang-format --dry-run --Werror {} +
	shellcheck $(SHELL_SCRIPTS)
	flake8 tests
	cd tests && mypy --strict --cache-dir ../build/mypy vm bench demo.py
	cd tests && mypy --check-untyped-defs --cache-dir ../build/mypy scenarios
	$(MAKE) lint-tool
	clang-tidy --quiet tests/vm/workload/*.c -- -D_GNU_SOURCE
	tests/vm/run build --kernels 6.1 sparse
