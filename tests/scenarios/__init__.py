# SPDX-License-Identifier: GPL-2.0-only
"""Known answers: each runs a workload in a guest and checks the reports."""
