"""One scripted reply in three APIs' shapes. The tests hold each to its provider's own SDK types."""

import json
from typing import Any

CITIES = [{"city": "北京"}, {"city": "Atlantis"}]

ANTHROPIC: dict[str, Any] = {
    "id": "msg_1",
    "type": "message",
    "role": "assistant",
    "model": "scripted",
    "content": [
        {"type": "thinking", "thinking": "Two lookups.", "signature": "c2lnbmVk"},
        *(
            {"type": "tool_use", "id": f"toolu_{number}", "name": "get_weather", "input": city}
            for number, city in enumerate(CITIES, 1)
        ),
    ],
    "stop_reason": "tool_use",
    "usage": {"input_tokens": 0, "output_tokens": 0},
}

RESPONSES: dict[str, Any] = {
    "output": [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        *(
            {
                "type": "function_call",
                "id": f"fc_{number}",
                "call_id": f"call_{number}",
                "name": "get_weather",
                "arguments": json.dumps(city, ensure_ascii=False),
            }
            for number, city in enumerate(CITIES, 1)
        ),
    ]
}

_FIRST = {"id": "g1", "name": "get_weather", "args": CITIES[0]}
_PARTS = [
    {"text": "Let me look."},
    {"functionCall": _FIRST, "thoughtSignature": "c2lnbmVk"},
    {"functionCall": {"name": "get_weather", "args": CITIES[1]}},
]
GEMINI: dict[str, Any] = {
    "candidates": [{"content": {"role": "model", "parts": _PARTS}, "finishReason": "STOP"}]
}
