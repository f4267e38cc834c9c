"""Sessions of Claude Code, written as it writes them, for the hook's benchmark and tests."""

import json
from pathlib import Path
from typing import Any


class ClaudeSession:
    """A transcript that grows a line at a time, and the events that go with it."""

    def __init__(self, project: Path, transcript: Path, agent: str = "") -> None:
        self.project, self.transcript, self.agent = project, transcript, agent
        self.lines = 0
        transcript.parent.mkdir(parents=True, exist_ok=True)

    def write(self, role: str, content: Any, **more: Any) -> None:
        self.lines += 1
        line = {
            "parentUuid": f"{self.agent}line-{self.lines - 1}" if self.lines > 1 else None,
            "isSidechain": bool(self.agent),
            **({"agentId": self.agent} if self.agent else {}),
            "type": role,
            "message": {"id": f"msg_{self.lines}", "role": role, "content": content},
            "uuid": f"{self.agent}line-{self.lines}",
            "cwd": str(self.project),
            "sessionId": "session",
        }
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(line | more, separators=(",", ":")), file=file)

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """Returns the call's id."""
        id = f"toolu_{self.agent}{self.lines}"
        self.write("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
        return id

    def result(self, id: str, text: str, has_failed: bool = False) -> None:
        block = {"tool_use_id": id, "type": "tool_result", "content": text, "is_error": has_failed}
        self.write("user", [block], toolUseResult={"stdout": text})

    def step(self, tool: str, arguments: dict[str, Any], text: str, failed: bool = False) -> None:
        self.result(self.call(tool, arguments), text, failed)

    def event(self, name: str, **fields: Any) -> dict[str, Any]:
        main = self.transcript.parents[1].with_suffix(".jsonl") if self.agent else self.transcript
        common = {"session_id": "session", "transcript_path": str(main), "cwd": str(self.project)}
        agent = {"agent_id": self.agent} if self.agent else {}
        return common | agent | {"hook_event_name": name} | fields

    def before(self, tool: str, arguments: dict[str, Any], id: str = "toolu_new") -> dict[str, Any]:
        return self.event("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=id)

    def stop(self, report: str, is_sent_back: bool = False) -> dict[str, Any]:
        name = "SubagentStop" if self.agent else "Stop"
        return self.event(name, last_assistant_message=report, stop_hook_active=is_sent_back)
