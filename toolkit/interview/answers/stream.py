from typing import Any

from toolkit.interview.answers.native import answer


def read_stream(chunks: Any, on_text: Any) -> tuple[str, list[Any]]:
    text = ""
    calls: Any = {}
    for delta in (choice.delta for chunk in chunks for choice in chunk.choices):
        if delta.content:
            text += delta.content
            on_text(delta.content)
        for piece in delta.tool_calls or []:
            call = calls.setdefault(piece.index, piece)  # the first piece has the id and the name
            if call is not piece:
                call.function.arguments += piece.function.arguments or ""
    return text, list(calls.values())


def run(client: Any, model: str, question: str, tools: Any, functions: Any, on_text: Any) -> str:
    messages: list[Any] = [{"role": "user", "content": question}]
    for _ in range(8):
        request = {"model": model, "messages": messages, "tools": tools, "stream": True}
        text, calls = read_stream(client.chat.completions.create(**request), on_text)
        if not calls:
            return text
        entries = [call.model_dump(exclude={"index"}) for call in calls]
        messages.append({"role": "assistant", "content": text or None, "tool_calls": entries})
        messages += [answer(call, functions) for call in calls]
    raise RuntimeError("No answer within the step limit.")
