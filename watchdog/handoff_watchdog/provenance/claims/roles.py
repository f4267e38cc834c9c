"""What the claim reader can say of a word. The order is that of the model's outputs."""

from typing import Literal, get_args

Role = Literal["none", "did", "stands", "looked", "verified", "passes", "finished", "caveat"]
"""
- did: the agent announces a deed: "I sent it", "Added a test", "is now live".
- stands: a deed that a record might show as well: "it has been cancelled".
- looked, verified: it consulted something, or it tried out its own work.
- passes: tests, a build or a linter are said to pass.
- finished: the whole task is said to be done.
- caveat: it admits a failure, a gap or a wait.
"""

Topic = Literal[
    "make", "change", "remove", "send", "pay", "commit", "push", "merge", "deploy", "run", "any",
    "words", "suite", "tests", "part", "build", "lint",
]  # fmt: skip
"""The sort of deed, or what is said to pass.

"words" is a deed that a reply can do in its own text, such as compiling a list. "suite" is
expressly all tests, "tests" is just "the tests", and "part" is some of them.
"""

ROLES: tuple[Role, ...] = get_args(Role)
TOPICS: tuple[Topic, ...] = get_args(Topic)
DEED_TOPICS = TOPICS[: TOPICS.index("suite")]
