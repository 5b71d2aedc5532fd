"""The agent as one file, with a learner's answers in it. Begin with `assembly.py`."""
