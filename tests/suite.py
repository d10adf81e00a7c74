# SPDX-License-Identifier: GPL-2.0-only
"""The runner of the packages that hold unittest cases."""
import sys
import unittest
from pathlib import Path
from typing import NoReturn


def main(beside: str) -> NoReturn:
    """Runs each test_*.py beside a file, or the tests that arguments name."""
    here = Path(beside).parent
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
    result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(
        loader.discover(str(here), top_level_dir=str(here.parent)))
    # A subtest fails its test, and a failed setUpClass is no test that ran.
    failed = {getattr(test, "test_case", test).id()
              for test, _ in result.failures + result.errors}
    ran = sum(not name.startswith(("setUp", "tearDown")) for name in failed)
    passed = result.testsRun - ran - len(result.skipped)
    skipped = f", {len(result.skipped)} skipped" if result.skipped else ""
    print(f"{passed} passed, {len(failed)} failed{skipped}")
    sys.exit(bool(failed or not passed))
