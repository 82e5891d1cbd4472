"""From responses to verdicts, figures and gates."""
