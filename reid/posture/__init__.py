"""What can be seen of how a pupil sits. It says nothing of attention or emotion."""
