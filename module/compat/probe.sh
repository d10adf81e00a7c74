#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# usage: probe.sh OUTPUT KERNEL_RELEASE COMPILER [FLAG...]
# Compiles each question in probes.c, in parallel, and writes a header that
# defines HAVE_X for each PROBE_X that compiled.
set -eu
output=$1 release=$2
shift 2
probes=$(dirname "$0")/probes.c
set -- "$@" -w -fsyntax-only -DKBUILD_MODNAME='"probe"' \
	-DKBUILD_BASENAME='"probe"' "$probes"

# A compiler that cannot read the headers must not pass for "feature absent".
if ! "$@" -DPROBE_COMPILER_WORKS; then
	echo "satacct: cannot build against Linux $release: see above" >&2
	exit 1
fi

# shellcheck disable=SC2016 # the inner shell expands these
{
	echo "/* What Linux $release has. Written by probe.sh. */"
	sed -n 's/^#ifdef PROBE_\([A-Z0-9_]*\).*/\1/p' "$probes" |
		xargs -P "$(nproc)" -I @NAME@ sh -c \
			'if "$@" "-DPROBE_$0" 2>/dev/null; then echo "#define HAVE_$0"; fi' \
			@NAME@ "$@" | sort
} >"$output.tmp"
mv "$output.tmp" "$output"
