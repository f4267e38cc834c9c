"""What a framework says that its model was given."""

from dataclasses import dataclass
from typing import Any


@dataclass
class ModelInput:
    messages: list[Any] | None
    """In the framework's own format. None where it has none, so that the run's steps are used."""
    is_whole: bool = True
    """False where the model was given more than this."""
