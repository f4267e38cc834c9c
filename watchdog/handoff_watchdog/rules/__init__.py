"""Written rules that must hold before a call runs, and the vocabulary that they share."""
