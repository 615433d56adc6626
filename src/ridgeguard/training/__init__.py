"""Teaching networks: batches, the loops of the classifier and the CycleGAN, and export."""
