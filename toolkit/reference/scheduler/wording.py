"""All that the scheduler says. A recording holds these words, so a change means recording anew."""

# To the model, in place of a result
WAIT = "{tool} did not run yet: it may need the other results. Then call it again if it is due."
NOT_GIVEN = "{tool} did not run: the user has not given {what}."
NOT_CHECKED = "{tool} did not run: the user's condition has not been checked."
NOT_MET = "{tool} did not run, because the user's condition is not met. Tell the user the result."
REPEAT = "{tool} did not run again: that call was already made."
REFUSED = "{tool} did not run: the user has not confirmed it."

# To the model, as a note or a nudge
LOOK_UP = "First look up the {what}."
LOOK_FIRST = "First look up the fact that my request depends on."
CALL_NOW = "Call the {tool} tool now. Reply with only the call."
STILL_DUE = "{tool} has not run yet. If my request needs it, call it now. Reply with only the call."
CHECK_FIGURE = (
    'Your draft was: "{answer}"\nIf a tool can give {figure}, call it. If not, say "none".'
)
GO_ON = "The condition is met. Now make the call that I asked for."

# To the model, as a narrow question
IS_GIVEN = (
    'Text: "{text}"\nDoes the text say or imply that the {what} is {value}? Answer yes or no.'
)
IS_NAMED = 'Text: "{text}"\nDoes the text mention {value}, in any language or short form? Answer yes or no.'
IS_KIND = 'Could "{value}" be the value of this field: {what}? Answer yes or no.'
SAME = "(That is the same result as before. Answer me now, unless you are waiting for a change.)"
IS_MET = 'Data: {data}\nRequest: "{text}"\nIn one short sentence, compare the data with the condition in the request. Should the action be done? End with yes or no.'
ANSWERS = (
    'Question: "{question}"\nReply: "{text}"\nDoes the reply answer the question? Answer yes or no.'
)
AGREES = 'Question: "{question}"\nReply: "{text}"\nDoes the reply agree? Answer yes or no.'

# To the user, in English and in Chinese
ASK = "Before I go on, please tell me: {}.", "继续之前，请告诉我：{}。"
ASK_ANYWAY = (
    "I could not check your condition. Shall I go ahead ({})?",
    "无法核实您的条件。仍要执行（{}）吗？",
)
ASK_AGAIN = (
    "I have not repeated that ({}). Shall I do it again?",
    "我没有重复这个操作（{}）。要再执行一次吗？",
)
NOT_DONE = "(Not done: {}.)", "（未执行：{}。）"
UNKNOWN = "(Outcome unknown: {}.)", "（不确定是否成功：{}。）"
