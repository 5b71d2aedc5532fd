"""Measurements that are no tests: the race against the frameworks, and timings."""
