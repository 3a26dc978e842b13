"""A site as a folder that any later version can load into either database."""
