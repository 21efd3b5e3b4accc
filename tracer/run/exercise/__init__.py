"""Gives a program that is up some work to do. Made-up input proves nothing about its logic."""
