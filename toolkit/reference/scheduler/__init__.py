"""The scheduler layer. It knows a tool by its spec. Begin with `loop.py`."""
