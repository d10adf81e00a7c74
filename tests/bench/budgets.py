# SPDX-License-Identifier: GPL-2.0-only
"""Figures beside their budgets."""


def show(name: str, figure: float, budget: int | None = None) -> bool:
    """Prints a row, and says whether it is within its budget."""
    within = budget is None or figure <= budget
    note = "" if budget is None else (
        f"  {'within' if within else 'OVER'} the budget of {budget:,}")
    print(f"  {name:<18}{figure:>7,.0f}{note}", flush=True)
    return within
