"""How the built-in grader is made. The package never imports this."""
