"""Source and shell scripts as syntax trees."""
