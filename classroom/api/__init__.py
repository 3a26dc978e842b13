"""The REST API, with a module for each subject."""
