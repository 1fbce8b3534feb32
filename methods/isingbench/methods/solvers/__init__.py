"""Numerical work that several methods share."""
