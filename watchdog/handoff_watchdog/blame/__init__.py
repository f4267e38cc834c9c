"""Find the agent and the step that broke a run."""

from handoff_watchdog.blame.attribution import blame_records
from handoff_watchdog.blame.result import Blame, Step, Suspect

__all__ = ["Blame", "Step", "Suspect", "blame_records"]
