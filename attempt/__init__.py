"""One try: child, snapshot, gate, second opinion."""
