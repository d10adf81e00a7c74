# SPDX-License-Identifier: GPL-2.0-only
"""Fuzzes the tool's parsers."""
