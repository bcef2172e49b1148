"""The home screen: every lane, live."""
