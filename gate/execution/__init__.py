"""Running the checks on a tree, and comparing the results with the base."""
