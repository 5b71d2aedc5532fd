"""What only maintainers run: building lessons, recording, benchmarks and the checks."""
