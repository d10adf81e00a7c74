# SPDX-License-Identifier: GPL-2.0-only
"""Runs every test_*.py here, or the tests whose names hold an argument."""
import sys
import unittest
from pathlib import Path

here = Path(__file__).parent
loader = unittest.TestLoader()
loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(
    loader.discover(str(here), top_level_dir=str(here.parent)))
failed = len({getattr(test, "test_case", test).id()
              for test, _ in result.failures + result.errors})
print(f"{result.testsRun - failed} passed, {failed} failed")
sys.exit(bool(failed or not result.testsRun))
