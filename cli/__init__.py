"""Parse arguments and print results."""
