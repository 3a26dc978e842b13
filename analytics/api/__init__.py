"""From files or DataFrames to results. `import analytics` and the position commands both run this code."""
