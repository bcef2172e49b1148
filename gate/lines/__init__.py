"""Line evidence: which changed lines the checks ran, and which a test would miss."""
