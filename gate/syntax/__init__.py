"""Reading source and shell scripts."""
