# SPDX-License-Identifier: GPL-2.0-only
"""Runs every test_*.py here, or the tests whose names hold an argument."""
from suite import main

main(__file__)
