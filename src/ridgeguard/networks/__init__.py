"""The torch modules: the classifier and the parts of a CycleGAN."""
