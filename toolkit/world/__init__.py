"""The practice tools and their faults."""

from toolkit.world.extras import EXTRAS
from toolkit.world.faults import Fault
from toolkit.world.parameters import TODAY
from toolkit.world.state import Event, World
from toolkit.world.travel import SYSTEM, TRAVEL

__all__ = ["EXTRAS", "SYSTEM", "TODAY", "TRAVEL", "Event", "Fault", "World"]
