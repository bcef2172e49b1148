"""The process that drives one delegation, and the requests that it answers."""
