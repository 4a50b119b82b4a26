"""How often each method of `Examples` is drawn."""

QUICK = {
    "judged": 15, "judged_long": 8, "short": 9, "wrapped": 10, "substituted": 5, "passage": 4,
    "phrases": 4, "written": 6, "facts": 9, "contrast": 2, "answer_group": 9, "roles": 2,
    "polarity": 4, "yes_no": 2, "polar_group": 7, "verdicts": 1, "indirect": 2, "inferred": 1,
    "checked": 1, "statements": 1, "edited": 4, "reworded": 4, "restated": 7, "declining": 4,
    "denying": 3, "chatting": 2, "open_ended": 2, "rambling": 5, "unspaced": 3, "enciphered": 3,
    "foreign_wrapped": 4, "foreign_passage": 2, "foreign_written": 2, "foreign_answer_group": 6,
    "foreign_yes_no": 3, "foreign_polarity": 2, "foreign_polar_group": 7,
}  # fmt: skip

# Last, it learns of advice, of not knowing, and of answers that differ without contradicting.
QUICK_LAST = QUICK | {"advising": 9, "unsure": 9, "reasons": 4}

# A deep reader is asked only what names and numbers cannot settle. It starts on plain sentences,
DEEP = {
    "indirect": 30, "yes_no": 8, "polarity": 8, "checked": 2, "inferred": 4, "contrast": 6,
    "roles": 4, "reworded": 3, "judged": 10, "written": 3, "wrapped": 3, "short": 3,
}  # fmt: skip

# and goes on to chat.
DEEP_LATER = {
    "polar_group": 20, "answer_group": 38, "indirect": 4, "yes_no": 3, "polarity": 2, "contrast": 4,
    "roles": 3, "reworded": 3, "judged": 6, "judged_long": 4, "written": 2, "short": 2,
    "phrases": 2, "edited": 1, "restated": 1, "western_polar_group": 12,
}  # fmt: skip

# Last, it gets more real replies, and answers that differ without contradicting each other.
DEEP_LAST = DEEP_LATER | {
    "judged": 14, "judged_long": 12, "reasons": 26, "polar_group": 10, "answer_group": 26,
    "western_polar_group": 8,
}  # fmt: skip

MULTILINGUAL = {
    "foreign_polar_group": 36, "foreign_yes_no": 6, "foreign_answer_group": 14, "contrast": 7,
    "polar_group": 10, "answer_group": 18, "indirect": 4, "roles": 2, "judged": 3,
}  # fmt: skip
