"""Hindsight: a log's verdicts, revised by what came later.

Nature is continuous, and faults begin or end with a step. So `clues.py` goes once through the
engine's verdicts and keeps a short list for each sensor; `reasoning.py` turns that into revisions,
by `runs.py` and `shifts.py`; and `revisions.py` applies them. A log may come in pieces, and gives
the same however it is cut.
"""
