"""The built-in datasets. Nodes are relabelled at random, so that a number says nothing about its edges."""
