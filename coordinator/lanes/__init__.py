"""The life of a lane, and how finished lanes become one result."""
