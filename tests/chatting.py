"""A conversation with the scheduler, on scripted replies."""

import itertools
import json

from toolkit import clock
from toolkit.evaluation import registry_of
from toolkit.exercises.lesson01 import tagged
from toolkit.models import Scripted, calls
from toolkit.reference import Native, Scheduler, Settings, Tool, ToolRegistry
from toolkit.reference.registry import schema_of
from toolkit.world import SYSTEM, TODAY, World


class Consulted(Scripted):
    """Narrow questions, which come alone, get `opinions` in order and then a no."""

    def __init__(self, replies, opinions=()):
        super().__init__(itertools.chain(replies, itertools.repeat("Okay.")))
        self.opinions = Scripted(itertools.chain(opinions, itertools.repeat("No.")))

    def answer(self, request):
        narrow = len(request["messages"]) == 1
        return self.opinions.answer(request) if narrow else super().answer(request)


class Chat:
    """A list among the replies stands for calls, written in the protocol's own way."""

    def __init__(self, protocol, *replies, world=None, opinions=(), system=SYSTEM, **settings):
        write = calls if isinstance(protocol, Native) else tagged
        script = (write(*reply) if isinstance(reply, list) else reply for reply in replies)
        self.model, self.protocol, self.world = (
            Consulted(script, opinions),
            protocol,
            world or World(),
        )
        self.registry, self.done = registry_of(self.world), []
        self.messages = [{"role": "system", "content": system}]
        self.settings = Settings(**{"confirm": lambda *_: True, "today": TODAY} | settings)
        self.scheduler = Scheduler(self.settings)

    def using(self, *functions, reads=()):
        """These tools in place of the practice ones. Each call is noted in `done`."""

        def tool(function):
            async def noted(**arguments):
                self.done.append((function.__name__, arguments))
                return function(**arguments)

            about = function.__name__, function.__doc__ or "", schema_of(function)
            return Tool(*about, noted, function not in reads)

        self.registry = ToolRegistry(map(tool, [*reads, *functions]))
        return self

    @property
    def given(self):
        return self.model.async_client, "scripted", self.messages, self.registry, self.protocol

    def say(self, *texts):
        for text in texts:
            self.messages.append({"role": "user", "content": text})
            self.answer = clock.run(self.scheduler.run(*self.given))
        return self

    @property
    def ran(self):
        return [event.name for event in self.world.log] + [name for name, _ in self.done]

    @property
    def requests(self):
        return [e.request for e in self.model.exchanges if len(e.request["messages"]) > 1]

    def sent(self, number=-1):
        return json.dumps(self.requests[number], ensure_ascii=False)
