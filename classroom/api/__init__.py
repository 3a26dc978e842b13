"""What the REST API's subjects share."""
