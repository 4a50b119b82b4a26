"""What a reader says about a whole text, in the order of its outputs."""

# The stance that a text takes on a yes-or-no question.
NO_STANCE, YES, NO = range(STANCES := 3)

# What a text does. EXPOSITION replies to a request that has no single answer.
ANSWER, HEDGED, REFUSAL, NO_CLAIM, EXPOSITION = range(KINDS := 5)
