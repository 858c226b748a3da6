"""Models made of trees: one representation, and compiled kernels that load on first use."""
