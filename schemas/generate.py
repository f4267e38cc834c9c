"""Write the JSON Schema of each file format from its model."""

import json
from pathlib import Path

from pydantic import BaseModel

from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.settings import SettingsFile
from handoff_watchdog.log.labels import Label
from handoff_watchdog.log.record import Record
from handoff_watchdog.runs.reflection import Reflection
from handoff_watchdog.tuning.cases import Case

FORMATS: dict[str, type[BaseModel]] = {
    "case": Case,
    "label": Label,
    "profile": Profile,
    "record": Record,
    "reflection": Reflection,
    "settings": SettingsFile,
}


def schemas() -> dict[Path, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        Path(__file__).with_name(f"{name}.schema.json"): (
            json.dumps(dialect | model.model_json_schema(), indent=2) + "\n"
        )
        for name, model in FORMATS.items()
    }


if __name__ == "__main__":
    for path, text in schemas().items():
        path.write_text(text, encoding="utf-8")
