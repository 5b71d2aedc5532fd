import os

# nbval runs the notebooks where they lie, and someone may be working in notebooks/.
os.environ["WORKBOOK_NO_PROGRESS"] = "1"
os.environ.pop("WORKBOOK_LIVE", None)  # no test spends money
