"""git, checkouts, processes and the sandbox."""
