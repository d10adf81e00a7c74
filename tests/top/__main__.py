# SPDX-License-Identifier: GPL-2.0-only
"""make test-top"""
from suite import main

main(__file__)
