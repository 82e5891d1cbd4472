"""`biastui discover`: a search for the cues that move a system."""
