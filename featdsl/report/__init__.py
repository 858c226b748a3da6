"""Runs, results and pipelines as HTML and as charts. Nothing imports this until one is shown."""
