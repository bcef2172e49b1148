"""The route menu and the router's records."""
