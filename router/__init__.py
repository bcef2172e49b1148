"""Choose a route from what history shows."""
