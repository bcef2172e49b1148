"""What twokey knows about each test runner."""
