"""Is the reason that a model gives for its answer the real one?"""
