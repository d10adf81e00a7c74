# SPDX-License-Identifier: GPL-2.0-only
"""Each format of a profile, opened by the programs that people use for it."""
