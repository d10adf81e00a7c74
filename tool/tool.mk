# SPDX-License-Identifier: GPL-2.0-only
# The tool, its unit tests and their lint. The root Makefile includes this.

BUILD ?= build
PKG_CONFIG ?= pkg-config
CLANG_TIDY ?= clang-tidy
CFLAGS ?= -O2 -g
VERSION ?= unknown

TOOL_PACKAGES := libnl-genl-3.0 json-c libkmod
TOOL_SOURCES := $(sort $(wildcard tool/*.c tool/*/*.c))
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))

# Kept apart from CFLAGS and CPPFLAGS, which belong to whoever runs make.
TOOL_FLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes $(TOOL_WERROR) -Itool -Iinclude -D_GNU_SOURCE \
	-D_FILE_OFFSET_BITS=64 -DSATACCT_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(TOOL_PACKAGES)))
TOOL_LIBS = $(shell $(PKG_CONFIG) --libs $(TOOL_PACKAGES)) -lm
UNIT_FLAGS = $(shell $(PKG_CONFIG) --cflags check) \
	-DUNIT_TREES='"tests/unit/trees"'

TOOL_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/obj/%.o)
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/obj/%.o)
TIDY_TARGETS := $(addprefix tidy/,$(TOOL_SOURCES) $(UNIT_SOURCES))

.PHONY: tool unit-tests lint-tool $(TIDY_TARGETS)

tool: $(BUILD)/satacct
unit-tests: $(BUILD)/unit-tests

$(BUILD)/satacct: $(TOOL_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) $(LDLIBS)

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(filter-out %/tool/main.o,$(TOOL_OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) \
		$(shell $(PKG_CONFIG) --libs check) $(LDLIBS)

$(UNIT_OBJECTS): TOOL_FLAGS += $(UNIT_FLAGS)

$(TOOL_OBJECTS) $(UNIT_OBJECTS): $(BUILD)/obj/%.o: %.c tool/tool.mk
	@mkdir -p $(@D)
	@echo '  CC      $<'
	@$(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

lint-tool: $(TIDY_TARGETS)
	$(MAKE) BUILD=$(BUILD)/lint TOOL_WERROR=-Werror tool unit-tests

$(TIDY_TARGETS): tidy/%:
	@echo '  TIDY    $*'
	@$(CLANG_TIDY) --quiet $* -- $(TOOL_FLAGS) $(UNIT_FLAGS) $(CPPFLAGS)

-include $(TOOL_OBJECTS:.o=.d) $(UNIT_OBJECTS:.o=.d)
