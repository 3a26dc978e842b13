"""Parts of pages that more than one view shows."""
