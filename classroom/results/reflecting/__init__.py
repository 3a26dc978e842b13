"""What a teacher adds to a reflection: notes, corrections, a guess and an intention."""
