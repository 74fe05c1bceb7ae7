"""Hindsight: a log's verdicts, revised by what came later.

Nature is continuous, and faults begin or end with a step. So `survey` goes once through the
engine's verdicts and keeps a short list of clues; `reasoning` turns those into revisions; and
`revising` applies them. Each takes a log in pieces, and gives the same however it is cut.
"""
