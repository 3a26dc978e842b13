"""Re-identification: tracks are clustered into identities, which marks and seats then name."""
