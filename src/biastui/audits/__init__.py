"""What is asked, how a response is read, and what is computed. No network and no terminal."""
