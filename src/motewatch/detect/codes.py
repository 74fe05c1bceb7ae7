"""The words of a verdict: QARTOD flags and kinds of incident."""

PASS, NOT_EVALUATED, SUSPECT, FAIL, MISSING = 1, 2, 3, 4, 9

KINDS = ("", "spike", "stuck", "noise", "offset", "drift", "unusual", "event", "missing")
HEALTHY, SPIKE, STUCK, NOISE, OFFSET, DRIFT, UNUSUAL, EVENT, ABSENT = range(len(KINDS))

SEVERITIES = ("low", "medium", "high")  # of incidents
