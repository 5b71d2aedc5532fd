"""The full parser under either protocol: broken native arguments, and calls written as text."""

from collections.abc import Collection

from toolkit.reference.calls import Call, Message, ParseError, result_text
from toolkit.reference.protocols.parser import parse_reply
from toolkit.reference.protocols.shapes import read_arguments


def rescue(reply: Message, tool_names: Collection[str], native: bool, prefix: str) -> list[Call]:
    """The reply's calls. The reply is rewritten to hold just those, well formed, so that the model
    is not shown its own slips, or a result that it invented, as an example to follow."""
    if reply.get("tool_calls"):
        calls = [_native_call(entry) for entry in reply["tool_calls"]]
        reply["content"] = None
        return calls
    try:
        calls = parse_reply(reply.get("content") or "", tool_names)
    except ParseError as error:
        calls = [Call("unreadable", {}, problem=str(error))]
    if calls and native:
        for number, call in enumerate(calls):
            call.id = f"{prefix}{number:02}"
        reply.update(content=None, tool_calls=[_entry(call) for call in calls])
    elif calls and not calls[0].problem:
        texts = (result_text({"name": call.name, "arguments": call.arguments}) for call in calls)
        reply["content"] = "\n".join(f"<tool_call>\n{text}\n</tool_call>" for text in texts)
    return calls


def _native_call(entry: Message) -> Call:
    """Each native call has an id of its own, so a broken one spoils no other."""
    function = entry["function"]
    call = Call(function["name"], {}, entry["id"])
    try:
        call.arguments = read_arguments(function["arguments"])
    except ParseError as error:
        call.problem = f"The call did not run. {error}"
    function["arguments"] = result_text(call.arguments)
    return call


def _entry(call: Call) -> Message:
    function = {"name": call.name, "arguments": result_text(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}
