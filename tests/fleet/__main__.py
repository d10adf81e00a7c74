# SPDX-License-Identifier: GPL-2.0-only
from suite import main

main(__file__)
