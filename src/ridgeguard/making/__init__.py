"""What makes a model: survey, screen, teach, set thresholds, check, write.

`sequence` holds the steps that `train` and `adapt` share. Only teaching loads torch.
"""
