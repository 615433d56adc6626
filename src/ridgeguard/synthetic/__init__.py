"""Changes to real prints: made spoofs, other skin and optics, and damage. Needs no torch."""
