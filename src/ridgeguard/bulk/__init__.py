"""Checking many files: folders, resumable output and LivDet's protocol."""
