"""A user's own data: did the network change, where, and how many rows would it take to tell?"""
