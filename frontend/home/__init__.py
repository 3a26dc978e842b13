"""What a user finds when they sign in."""
