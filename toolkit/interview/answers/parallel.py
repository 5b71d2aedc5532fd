from concurrent.futures import ThreadPoolExecutor
from typing import Any

from toolkit.interview.answers.native import answer


def run(client: Any, model: str, question: str, tools: Any, functions: Any) -> str:
    messages = [{"role": "user", "content": question}]
    for _ in range(8):
        response = client.chat.completions.create(model=model, messages=messages, tools=tools)
        if not (message := response.choices[0].message).tool_calls:
            return str(message.content or "")
        with ThreadPoolExecutor(max_workers=8) as pool:  # map keeps the order; answer never raises
            messages += [message, *pool.map(lambda c: answer(c, functions), message.tool_calls)]
    raise RuntimeError("No answer within the step limit.")
