"""From a print's pixels to what the network and the sensor check see. Training uses it too."""
