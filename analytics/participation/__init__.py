"""The participation model of Liu (2020), on what was seen and recorded."""
