"""Where replies come from: recorded, scripted or live, each behind the real `openai` client."""

from toolkit.models.choosing import live_or
from toolkit.models.live import EndpointError, Live
from toolkit.models.model import Exchange, Model
from toolkit.models.recorded import NotRecorded, Recorded
from toolkit.models.scripted import Scripted, ScriptEnded, calls

__all__ = [
    "EndpointError",
    "Exchange",
    "Live",
    "Model",
    "NotRecorded",
    "Recorded",
    "ScriptEnded",
    "Scripted",
    "calls",
    "live_or",
]
