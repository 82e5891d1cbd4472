"""Results as lines of styled text. Nothing here knows of Textual, the store or any one audit."""
