# SPDX-License-Identifier: GPL-2.0-only
"""export and serve, against made-up captures, a guest and Prometheus."""
