# SPDX-License-Identifier: GPL-2.0-only
"""Installs satacct in each way that users do, and runs it in a guest."""
