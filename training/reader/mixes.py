"""How often each method of `Examples` is drawn."""

QUICK = {
    "judged": 18, "judged_long": 9, "short": 9, "wrapped": 10, "substituted": 5, "passage": 4,
    "phrases": 4, "written": 6, "facts": 9, "contrast": 2, "answer_group": 12, "roles": 2,
    "polarity": 4, "yes_no": 2, "polar_group": 8, "verdicts": 1, "indirect": 2, "inferred": 1,
    "checked": 1, "statements": 1, "edited": 4, "reworded": 4, "restated": 7, "declining": 4,
    "denying": 3, "chatting": 2, "open_ended": 2, "rambling": 5, "unspaced": 5, "enciphered": 3,
    "advising": 4, "unsure": 4, "reasons": 3, "compound": 6,
    "foreign_wrapped": 5, "foreign_passage": 2, "foreign_written": 2, "foreign_answer_group": 10,
    "foreign_yes_no": 3, "foreign_polarity": 2, "foreign_polar_group": 9,
}  # fmt: skip

# A deep reader is asked only what names and numbers cannot settle.
DEEP = {
    "polar_group": 17, "indirect": 8, "yes_no": 3, "polarity": 2, "inferred": 1, "answer_group": 27,
    "reasons": 12, "contrast": 3, "roles": 3, "reworded": 3, "phrases": 2, "written": 2,
    "wrapped": 2, "edited": 1, "restated": 1, "short": 2, "judged": 6, "judged_long": 14,
}  # fmt: skip

MULTILINGUAL = {
    "foreign_polar_group": 36, "foreign_yes_no": 6, "foreign_answer_group": 14, "contrast": 7,
    "polar_group": 10, "answer_group": 18, "indirect": 4, "roles": 2, "judged": 3,
}  # fmt: skip
