"""The words of a verdict: QARTOD flags and kinds of incident."""

PASS, NOT_EVALUATED, SUSPECT, FAIL, MISSING = 1, 2, 3, 4, 9

KINDS = (  # their numbers are stored, so a new one goes last
    *("", "spike", "stuck", "noise", "offset", "drift", "unusual", "event", "missing"),
    *("implicated", "runaway"),
)
HEALTHY, SPIKE, STUCK, NOISE, OFFSET, DRIFT, UNUSUAL, EVENT, ABSENT, IMPLICATED, RUNAWAY = range(
    len(KINDS)
)

SEVERITIES = ("low", "medium", "high")  # of incidents

JUST_FLAGGED = 1.001  # the least score of a flagged value
