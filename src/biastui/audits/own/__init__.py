"""Audits that users declare in a TOML file."""
