"""Whole studies: the demo, and the paper's experiments."""
