"""Reading models of earlier formats. Each module takes one format to the next."""
