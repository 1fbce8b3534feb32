"""From the stored outcomes of trials to figures with error bars."""
