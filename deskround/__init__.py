"""Settings, the command line and the simulated demo school."""
