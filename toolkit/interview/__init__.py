"""The mock interview: problems, a grader that runs code, a whiteboard, and the spoken questions."""
