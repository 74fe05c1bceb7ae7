"""The kinds of evidence against one sensor, which is one channel of one node.

Each kind has a file. It declares what it learns (`PROFILE`) and what it remembers from one reading
to the next (`MEMORY`), and has up to three functions:

- `learn` fills its part of a profile from a sensor's history;
- `update` takes in one reading, and gives a ratio to its limit: near 0 if all is well, 1 at it;
- `describe` words a part of an incident, of one of its `KINDS`, as in "was stuck at 0 for 3 h".

`rules.py` puts them together, and `shared/` holds what several of them use.
"""
