"""What people read of a log: figures, outlines and the HTML report."""
