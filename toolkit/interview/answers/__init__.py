"""A model answer for each problem. Those to the later turns build on `native`."""
