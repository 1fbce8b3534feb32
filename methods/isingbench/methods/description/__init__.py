"""What a paper reports beside the test: the networks, their strength, the items that changed, and prevalence."""
