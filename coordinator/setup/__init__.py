"""Setting twokey up for a machine and a repository, and cleaning up after it."""
