"""What a plugin really did in a run, beside what its code could do."""
