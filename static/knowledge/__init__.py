"""What is known about libraries: the loader of each ecosystem's `data` folder, and the rules that they share."""
