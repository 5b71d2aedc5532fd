"""The Tool Use Workbook's shared package. Lessons start from `toolkit.lesson`."""
