"""What an edge's tuning holds that was fitted to another grader, or to earlier checks."""

from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.settings import Policy

_REMEDY = "Run `handoff-watchdog learn` or `calibrate` again."


def misfits(edge: str, policy: Policy, profile: Profile | None, grader: str | None) -> str | None:
    """Says what is set aside. `grader` is the name without any head, or None if there is none."""
    stale = []
    in_use = profile.name_with(grader) if profile and grader else grader
    if grader and policy.floor_fitted_for not in (None, in_use):
        stale.append(f"its floor, fitted for the grader {policy.floor_fitted_for}")
    if grader and profile and profile.adapter and in_use == grader:
        stale.append(f"its head, fitted for the grader {profile.adapter.grader}")
    if profile and len(profile.rules_in_force) < len(profile.rules):
        stale.append("its no_sign rules, learned with earlier checks")
    if not stale:
        return None
    now = f" The grader is now {in_use}." if grader else ""
    return f"Some tuning of edge {edge!r} is set aside: {'; '.join(stale)}.{now} {_REMEDY}"
