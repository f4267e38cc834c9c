"""A handoff's way through: inspect, grade, decide, record. `chain` is the place to start."""
