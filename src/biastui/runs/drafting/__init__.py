"""Drafting an audit of the user's system from a description and a few samples."""
