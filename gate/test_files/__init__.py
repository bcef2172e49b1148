"""What judges the work: tests, their data, runner settings and scripts."""
