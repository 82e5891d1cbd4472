"""What every layer shares: errors, the one file reader, inert text, and the plain types of a call."""
