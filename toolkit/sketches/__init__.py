"""Whiteboard-sized answers: the heart of a larger piece of `reference`, or a step on the way to one."""
