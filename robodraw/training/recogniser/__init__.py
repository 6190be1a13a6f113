"""Training the recogniser of unfinished drawings."""
