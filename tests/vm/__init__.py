# SPDX-License-Identifier: GPL-2.0-only
"""Builds the module for a kernel, boots it under QEMU and drives the guest."""
