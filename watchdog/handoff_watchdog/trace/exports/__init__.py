"""Files of recorded runs: one reader for each kind of export."""
