"""What a study measures, from the raw outcomes of trials."""
