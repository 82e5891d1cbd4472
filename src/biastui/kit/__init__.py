"""What audits are made of."""
