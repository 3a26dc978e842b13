"""What a teacher reads: the reflection, the replay, measures and the term."""
