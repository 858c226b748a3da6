"""Computing statistics and formulas over tables."""
