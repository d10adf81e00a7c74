# SPDX-License-Identifier: GPL-2.0-only
"""Drives satacct top through tmux, as a user at a terminal would."""
