"""A whole ecosystem that only the tests know: Bash scripts, with packages from the folder `shelf`.

A project lists its packages in `shelf.txt`, one a line, and a script loads one with `use NAME`. `build.toy` is the
build, and `main.toy` the likeliest entry point. This is also the shortest example of what a new ecosystem has to write.
"""
