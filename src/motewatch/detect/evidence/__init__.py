"""The kinds of evidence against one channel of one node, a file for each."""
