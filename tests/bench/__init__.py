# SPDX-License-Identifier: GPL-2.0-only
"""What satacct costs, beside the BPF tools that answer the same questions."""
