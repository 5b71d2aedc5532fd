"""For each exercise: a right answer unlike the solution, and the mistakes that learners make."""
