"""Writing and approving a plan."""
