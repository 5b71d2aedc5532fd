"""Finished answers to exercises that stand alone. The agent runs none of them."""
