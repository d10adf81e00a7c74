# SPDX-License-Identifier: GPL-2.0-only
"""Evidence that the module is safe to leave loaded."""
