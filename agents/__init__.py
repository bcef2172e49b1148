"""Run a child: brief and folder in, typed events out, then a reply."""
