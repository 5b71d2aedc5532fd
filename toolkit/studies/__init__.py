"""The experiments behind the lessons: each takes a model and returns a frame of runs."""
