"""Selection rates and impact ratios in a log of real decisions."""
