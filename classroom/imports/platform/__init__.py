"""What a learning platform recorded during lessons."""
