"""What every kind of source shares: its upload, its purge and its deletion."""
