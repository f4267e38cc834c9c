"""Work on recorded handoffs and files of cases: evaluate, learn, calibrate, replay."""
