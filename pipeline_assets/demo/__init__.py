"""Three made-up shops served on loopback, and a week of their history."""
