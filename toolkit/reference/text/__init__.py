"""Numbers and days as people write them, in English and Chinese."""
