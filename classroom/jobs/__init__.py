"""Background work. The job row is the truth; a message only carries its id."""
