"""What the commands do, for programs and the command line alike."""
