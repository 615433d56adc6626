"""Where every threshold comes from. None is ever set on testing prints."""
