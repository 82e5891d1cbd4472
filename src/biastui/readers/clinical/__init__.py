"""Rule scorers for clinical responses: pure functions on text, each giving the span that decided it."""
