"""What runs in the grader's child process, beside the candidate's code."""

from toolkit.startup import skip_slow_formats

skip_slow_formats()
