"""What a sensor's prints are like: scale, polarity and appearance. Needs no torch."""
