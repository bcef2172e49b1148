"""Judge a tree."""
