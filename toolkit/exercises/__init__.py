"""Checks and hints, one file a lesson; and a learner's progress."""
